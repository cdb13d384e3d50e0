/*
 * Renumber the registers of a kernel so that short-lived ones share rows.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdlib.h>

#include "instruction.h"

#define MAX_USES 16

/** Before this pass every register has two rows. */
typedef struct Register {
    int block; ///< the basic block it was first seen in, from 1
    int last_step;
    bool lasting; ///< its value may be needed outside that block
    bool wide;
    int row;
} Register;

/** A step's registers, sources first. Returns their number. */
static int list_uses(Step *step, int *uses[MAX_USES], int *nb_sources)
{
    int count = 0;

    for (int i = 0; i < COUNT(step->s); i++)
        uses[count++] = &step->s[i];
    uses[count++] = &step->guard;
    uses[count++] = &step->members;
    *nb_sources = count;
    for (int i = 0; i < COUNT(step->d); i++)
        uses[count++] = &step->d[i];
    return count;
}

static Register *register_at(Register *registers, int row)
{
    return row < ROW_FIRST_FREE ? NULL : &registers[(row - ROW_FIRST_FREE) / 2];
}

static void find_lifetimes(Kernel *kernel, Register *registers)
{
    bool *starts_block = allocate_zeroed(kernel->nb_steps + 1);
    int block = 1;

    for (int i = 0; i < kernel->nb_steps; i++)
        if (kernel->steps[i].kind == STEP_BRANCH)
            starts_block[i + 1] = starts_block[kernel->steps[i].offset] = true;
    for (int i = 0; i < kernel->nb_steps; i++) {
        Step *step = &kernel->steps[i];
        int *uses[MAX_USES], nb_sources, count = list_uses(step, uses, &nb_sources);

        block += starts_block[i];
        for (int j = 0; j < count; j++) {
            Register *r = register_at(registers, *uses[j]);

            if (!r)
                continue;
            r->lasting |= r->block ? r->block != block : j < nb_sources || step->guard;
            r->wide |= (j >= nb_sources && step->wide) || (*uses[j] - ROW_FIRST_FREE) % 2;
            r->block = block;
            r->last_step = i;
        }
    }
    free(starts_block);
}

void compact_rows(Kernel *kernel)
{
    Register *registers = allocate_zeroed(kernel->nb_rows / 2 * sizeof(*registers));
    int *spare[2], nb_spare[2] = { 0 }, nb_rows = ROW_FIRST_FREE;

    for (int wide = 0; wide < 2; wide++)
        spare[wide] = allocate_zeroed(kernel->nb_rows * sizeof(int));
    find_lifetimes(kernel, registers);
    for (int i = 0; i < kernel->nb_constants; i++) {
        Register *r = register_at(registers, kernel->constants[i].row);

        r->row = kernel->constants[i].row = nb_rows;
        r->lasting = true;
        nb_rows += 2;
    }
    for (int i = 0; i < kernel->nb_steps; i++) {
        int *uses[MAX_USES], nb_sources, count = list_uses(&kernel->steps[i], uses, &nb_sources);
        Register *used[MAX_USES];

        for (int j = 0; j < count; j++) {
            Register *r = used[j] = register_at(registers, *uses[j]);

            if (!r)
                continue;
            if (!r->row && !r->lasting && nb_spare[r->wide]) {
                r->row = spare[r->wide][--nb_spare[r->wide]];
            } else if (!r->row) {
                r->row = nb_rows;
                nb_rows += 1 + r->wide;
            }
            *uses[j] = r->row + (*uses[j] - ROW_FIRST_FREE) % 2;
        }
        for (int j = 0; j < count; j++) {
            if (used[j] && !used[j]->lasting && used[j]->last_step == i) {
                spare[used[j]->wide][nb_spare[used[j]->wide]++] = used[j]->row;
                used[j]->last_step = -1;
            }
        }
    }
    /* One more, since a 64-bit register that is never written was taken for a narrow one. */
    kernel->nb_rows = nb_rows + 1;
    free(spare[0]);
    free(spare[1]);
    free(registers);
}
