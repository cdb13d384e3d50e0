/*
 * Loads, stores and copies. Shared memory is reached by 32-bit addresses.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_MEMORY_CUH
#define AVFILTER_CUDA_MEMORY_CUH

#include "libavfilter/cuda/ptx.cuh"

/* Address of the block's dynamic shared memory. */
DEVICE u32 shared_base()
{
    extern __shared__ __align__(16) u8 dynamic_shared[];
    u32 address;
    /* After a plain cast, clang would step addresses through loops in 64 bits. */
    asm("cvt.u32.u64 %0, %1;" : "=r"(address) : "l"((__attribute__((address_space(3))) u8 *)dynamic_shared));
    return address;
}

/* WORDS is 1, 2 or 4 in all of these, and the address is aligned to that many words. */
#define WORD_LOADER(name, instruction, Address, constraint)                                           \
    template <int WORDS> DEVICE void name(u32 *w, Address address)                                    \
    {                                                                                                 \
        if (WORDS == 1)                                                                               \
            asm volatile(instruction ".u32 %0, [%1];" : "=r"(w[0]) : constraint(address) : "memory"); \
        else if (WORDS == 2)                                                                          \
            asm volatile(instruction ".v2.u32 {%0, %1}, [%2];"                                        \
                         : "=r"(w[0]), "=r"(w[1])                                                     \
                         : constraint(address)                                                        \
                         : "memory");                                                                 \
        else                                                                                          \
            asm volatile(instruction ".v4.u32 {%0, %1, %2, %3}, [%4];"                                \
                         : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])                             \
                         : constraint(address)                                                        \
                         : "memory");                                                                 \
    }

#define WORD_STORER(name, instruction, Address, constraint)                                                \
    template <int WORDS> DEVICE void name(Address address, const u32 *w)                                   \
    {                                                                                                      \
        if (WORDS == 1)                                                                                    \
            asm volatile(instruction ".u32 [%0], %1;" ::constraint(address), "r"(w[0]) : "memory");        \
        else if (WORDS == 2)                                                                               \
            asm volatile(instruction ".v2.u32 [%0], {%1, %2};" ::constraint(address), "r"(w[0]), "r"(w[1]) \
                         : "memory");                                                                      \
        else                                                                                               \
            asm volatile(instruction ".v4.u32 [%0], {%1, %2, %3, %4};" ::constraint(address), "r"(w[0]),   \
                         "r"(w[1]), "r"(w[2]), "r"(w[3])                                                   \
                         : "memory");                                                                      \
    }

WORD_LOADER(load_shared, "ld.shared", u32, "r")
WORD_STORER(store_shared, "st.shared", u32, "r")
/* Only for memory that nothing writes during the launch. */
WORD_LOADER(load_global, "ld.global.nc", u64, "l")
WORD_STORER(store_global, "st.global", u64, "l")

/* Words 0, 8, 1 and 9 from an address on. */
DEVICE void load_shared_square(u32 *w, u32 address)
{
    asm volatile("ld.shared.u32 %0, [%4]; ld.shared.u32 %1, [%4+32]; ld.shared.u32 %2, [%4+4]; ld.shared.u32 "
                 "%3, [%4+36];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "r"(address)
                 : "memory");
}

/* Stores if index < limit. A branch around the store could leave the warp's lanes apart until long after it.
 */
template <int WORDS> DEVICE void store_global_below(u32 index, u32 limit, u64 address, const u32 *w)
{
#define GUARDED(store) \
    "{ .reg .pred p; setp.lt.u32 p, %0, %1; @p st.global" store "; }" ::"rn"(index), "r"(limit), "l"(address)
    if (WORDS == 1)
        asm volatile(GUARDED(".u32 [%2], %3"), "r"(w[0]) : "memory");
    else if (WORDS == 2)
        asm volatile(GUARDED(".v2.u32 [%2], {%3, %4}"), "r"(w[0]), "r"(w[1]) : "memory");
    else
        asm volatile(GUARDED(".v4.u32 [%2], {%3, %4, %5, %6}"), "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3])
                     : "memory");
#undef GUARDED
}

template <int WORDS> DEVICE void store_global_if(bool condition, u64 address, const u32 *w)
{
    store_global_below<WORDS>(0, condition, address, w);
}

/* These move four floats, aligned to 16 bytes. */
DEVICE void load_global_floats(float *x, u64 address)
{
    asm volatile("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(x[0]), "=f"(x[1]), "=f"(x[2]), "=f"(x[3])
                 : "l"(address));
}

DEVICE void load_shared_floats(float *x, u32 address)
{
    asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(x[0]), "=f"(x[1]), "=f"(x[2]), "=f"(x[3])
                 : "r"(address)
                 : "memory");
}

DEVICE void store_shared_floats(u32 address, const float *x)
{
    asm volatile("st.shared.v4.f32 [%0], {%1, %2, %3, %4};" ::"r"(address), "f"(x[0]), "f"(x[1]), "f"(x[2]),
                 "f"(x[3])
                 : "memory");
}

/* Three of four FP16 values, as floats. */
DEVICE void load_three_halves(float *x, u64 address)
{
    asm volatile("{ .reg .b16 a, b, c, d; ld.global.nc.v4.b16 {a, b, c, d}, [%3]; "
                 "cvt.f32.f16 %0, a; cvt.f32.f16 %1, b; cvt.f32.f16 %2, c; }"
                 : "=f"(x[0]), "=f"(x[1]), "=f"(x[2])
                 : "l"(address));
}

/* The address of an element of an array, in one instruction. clang would take three. */
template <int ELEMENT_BYTES> DEVICE u64 get_element(u64 array, u32 index)
{
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(array) : "r"(index), "n"(ELEMENT_BYTES), "l"(array));
    return array;
}

/* These two are atomic. */
DEVICE void increment_shared(u32 address)
{
    asm volatile("red.shared.add.u32 [%0], 1;" ::"r"(address) : "memory");
}

DEVICE void add_global(u64 address, u32 term)
{
    asm volatile("red.global.add.u32 [%0], %1;" ::"l"(address), "r"(term) : "memory");
}

/* Starts to bring memory into the L2 cache. */
DEVICE void prefetch(u64 address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* One sample of 1 or 2 bytes. */
DEVICE u32 load_sample(u64 address, int bytes)
{
    u32 value;
    if (bytes == 1)
        asm volatile("ld.global.nc.u8 %0, [%1];" : "=r"(value) : "l"(address));
    else
        asm volatile("ld.global.nc.u16 %0, [%1];" : "=r"(value) : "l"(address));
    return value;
}

/* The same, from memory that the launch writes. */
DEVICE u32 load_mutable_sample(u64 address, int bytes)
{
    u32 value;
    if (bytes == 1)
        asm volatile("ld.global.u8 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    else
        asm volatile("ld.global.u16 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    return value;
}

/* One sample of 1, 2 or 4 bytes. It has no branch, so that a thread's loads can all be in flight at once. */
DEVICE u32 load_any_sample(u64 address, int bytes)
{
    u32 value;
    asm volatile("{ .reg .pred p, q; setp.eq.u32 p|q, %2, 2; @p ld.global.nc.u16 %0, [%1];"
                 "setp.eq.and.u32 p|q, %2, 1, q; @p ld.global.nc.u8 %0, [%1];"
                 "@q ld.global.nc.u32 %0, [%1]; }"
                 : "=&r"(value)
                 : "l"(address), "r"(bytes));
    return value;
}

DEVICE void store_sample(u64 address, u32 value, int bytes)
{
    if (bytes == 1)
        asm volatile("st.global.u8 [%0], %1;" ::"l"(address), "r"(value) : "memory");
    else
        asm volatile("st.global.u16 [%0], %1;" ::"l"(address), "r"(value) : "memory");
}

/*
 * A copy of 16 bytes to shared memory, which has arrived after begin(), end() and wait_for_copies(). Older
 * cards take it through registers, and need a batch of them begun to keep their memory busy.
 */
struct Copy {
    static constexpr int BATCH = 4;
#if __CUDA_ARCH__ >= 800

    METHOD void begin(u32 destination, u64 source)
    {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(destination), "l"(source) : "memory");
    }

    METHOD void end(u32 destination)
    {
    }
#else
    u32 words[4];

    METHOD void begin(u32 destination, u64 source)
    {
        load_global<4>(words, source);
    }

    METHOD void end(u32 destination)
    {
        store_shared<4>(destination, words);
    }
#endif
};

DEVICE void wait_for_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

#endif /* AVFILTER_CUDA_MEMORY_CUH */
