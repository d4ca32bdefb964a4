/* A parsed YAML document as bytes that are quick to read back. The build packs the files under data/, since parsing
 * them would be a third of a small analysis. The bytes are only for a program of the same build, which trusts them. */
#pragma once

#include "base/document.h"
#include "base/text.h"

void document_pack(const struct node *root, struct text *out);
/* The nodes live in the arena. Their strings point into `bytes`, and their file is `file`. */
NEVER_NULL const struct node *document_unpack(struct arena *arena, const char *file, const char *bytes);
