/*
 * Real cards, as initialisers of a SharpfinCard.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_HARNESS_CARDS_H
#define TESTS_HARNESS_CARDS_H

// clang-format off
#define CARD_GTX_1060 {  10,  96 << 10, 48 << 10, 52 }
#define CARD_T4       {  40,  64 << 10, 64 << 10, 75 }
#define CARD_L4       {  58, 100 << 10, 99 << 10, 80 }
#define CARD_H100     { 132, 228 << 10, 99 << 10, 80 }
// clang-format on

#endif /* TESTS_HARNESS_CARDS_H */
