/* What a name says about a call on the host. data/host.yaml has the lists. */
#pragma once

#include "base/document.h"
#include "recording/host.h"

/* These two give HOST_KIND_COUNT for a name of no kind. */
enum host_call_kind host_kind_of_call(const char *name);
enum host_call_kind host_kind_of_scope(const char *name);
/* False for the files of a framework, a library or Python itself. */
bool host_path_is_users(const char *path);
/* Likewise for native programs and libraries, and for mangled names in those that are the user's. */
bool host_binary_is_users(const char *path);
bool host_symbol_is_users(const char *symbol);
/* True for the files of a framework's optimizers, and of its functional layers. */
bool host_path_has_optimizers(const char *path);
bool host_path_has_functional_layers(const char *path);
/* A section of the file. */
const struct node *host_table(const char *section);
