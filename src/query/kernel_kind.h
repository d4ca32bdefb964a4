/* What a kernel's name says about it. data/kernels.yaml has the lists. */
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum kernel_kind { KERNEL_COLLECTIVE, KERNEL_LIBRARY, KERNEL_WAITS_FOR_HOST, KERNEL_KIND_COUNT };

/* A name is of the kind when it has one of `words` and none of `unless`. The lists end at NULL. */
struct kernel_kind_words {
    const char *const *words, *const *unless;
};

const struct kernel_kind_words *kernel_kind_words(enum kernel_kind kind);
/* The name may be mangled or not. */
bool kernel_is(enum kernel_kind kind, const char *name);

/* Whether `word` stands in the name, in any case, at a place where a word begins: after a character that is no letter,
 * or at a capital. Inline, because the injected library links nothing of rafter's. */
static inline bool kernel_name_has_word(const char *name, const char *word)
{
    const char initials[] = {(char)tolower((unsigned char)*word), (char)toupper((unsigned char)*word), '\0'};
    const size_t length = strlen(word);
    for (const char *at = name; (at = strpbrk(at, initials)); at++) {
        unsigned char before = at == name ? ' ' : (unsigned char)at[-1];
        bool in_capitals = isupper(before) && isupper((unsigned char)at[1]);
        if ((!isalpha(before) || (isupper((unsigned char)*at) && !in_capitals)) && strncasecmp(at, word, length) == 0)
            return true;
    }
    return false;
}
