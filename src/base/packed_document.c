#include "base/packed_document.h"

#include <stdint.h>
#include <string.h>

/* Followed by the node's key and its text, each with its NUL, and then by its children. */
struct packed_node {
    uint32_t kind, line, count, key_bytes, text_bytes;
};

void document_pack(const struct node *root, struct text *out)
{
    const struct packed_node packed = {root->kind, (uint32_t)root->line, (uint32_t)root->count,
                                       root->key ? (uint32_t)strlen(root->key) + 1 : 0,
                                       (uint32_t)strlen(root->text) + 1};
    text_append(out, (const char *)&packed, sizeof packed);
    if (root->key)
        text_append(out, root->key, packed.key_bytes);
    text_append(out, root->text, packed.text_bytes);
    for (size_t i = 0; i < root->count; i++)
        document_pack(&root->children[i], out);
}

/* Gives the end of what it has read. */
static const char *unpack_node(struct arena *arena, const char *file, const char *bytes, struct node *out)
{
    struct packed_node packed;
    memcpy(&packed, bytes, sizeof packed);
    const char *key = bytes + sizeof packed, *text = key + packed.key_bytes, *next = text + packed.text_bytes;
    struct node *children = packed.kind == NODE_SCALAR ? NULL : arena_alloc(arena, packed.count, sizeof *children);
    *out = (struct node){packed.kind, packed.key_bytes ? key : NULL, text, children, packed.count, file, packed.line};
    for (size_t i = 0; children && i < packed.count; i++)
        next = unpack_node(arena, file, next, &children[i]);
    return next;
}

const struct node *document_unpack(struct arena *arena, const char *file, const char *bytes)
{
    struct node *root = arena_alloc(arena, 1, sizeof *root);
    unpack_node(arena, file, bytes, root);
    return root;
}
