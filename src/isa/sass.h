/* Reads NVIDIA's 128-bit instructions (Volta and later) with no disassembler, as far as analysis needs them. */
#pragma once

#include <stdint.h>

#include "isa/span.h"

enum { SASS_BYTES = 16, SASS_OPCODES = 512, SASS_FIRST_CAPABILITY = 70, SASS_ZERO_REGISTER = 255 };

struct sass_word {
    uint64_t low, high;
};

static inline struct sass_word sass_word_at(struct span code, uint64_t offset)
{
    return (struct sass_word){span_integer(code, offset, 8), span_integer(code, offset + 8, 8)};
}

/* `count` is under 64. */
static inline uint64_t sass_bits(struct sass_word word, unsigned first, unsigned count)
{
    uint64_t bits =
        first >= 64 ? word.high >> (first - 64) : word.low >> first | (first ? word.high << (64 - first) : 0);
    return bits & (((uint64_t)1 << count) - 1);
}

static inline unsigned sass_opcode(struct sass_word word)
{
    return (unsigned)sass_bits(word, 0, 9);
}

/* 90 for sm_90a; 0 for what is no NVIDIA architecture. */
unsigned sass_capability(const char *arch);

/* nvdisasm's mnemonic with the modifiers that data/isa/sass.yaml knows: LDG.128, HMMA.16816.F32.BF16. */
struct sass_name {
    char text[64];
};
struct sass_name sass_name(struct sass_word word, unsigned capability);

/* Whether it only fills a register with a constant or closes a group of wgmma, whatever its name suggests. */
bool sass_computes_nothing(struct sass_word word, unsigned capability);
/* False unless it has a 32-bit constant among its operands. */
bool sass_constant(struct sass_word word, uint32_t *constant);

/* The offset that a branch or call at `offset` goes to, or -1. */
int64_t sass_target(struct sass_word word, unsigned capability, int64_t offset);
/* Whether a predicate such as @P0 or @!UP1 can turn the instruction off. */
bool sass_is_predicated(struct sass_word word);
bool sass_falls_through(struct sass_word word);
bool sass_is_call(struct sass_word word);

/* An instruction of variable latency raises one of six scoreboards until its result is written, and perhaps another
 * until its operands are read. A later instruction names those that it waits for. Both are bits by scoreboard. */
unsigned sass_scoreboards_raised(struct sass_word word);
unsigned sass_scoreboards_awaited(struct sass_word word);
/* DEPBAR waits until at most `left` operations are outstanding on one scoreboard. False for other instructions. */
bool sass_partial_wait(struct sass_word word, unsigned *scoreboard, unsigned *left);
