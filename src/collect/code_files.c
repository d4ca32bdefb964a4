#include "collect/code_files.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/file.h"
#include "code/keep.h"
#include "collect/collect.h"

static void attach(struct collection *collection, const char *path)
{
    struct text bytes = {0};
    struct error err;
    if (file_read(path, (size_t)CODE_LIMIT_MIB << 20, &bytes, &err) < 0 ||
        code_keep(collection->recording, basename(path), bytes.bytes, bytes.length, &err) < 0)
        collect_warn(collection, "the code of some kernels was not kept: %s", err.text);
    free(bytes.bytes);
}

/* Gives the time of the latest change, by the file system's own clock. Without a collection it attaches nothing. */
static int64_t visit(const struct code_files *files, struct collection *collection)
{
    struct dirent **entries = NULL;
    int64_t latest_ns = 0;
    int count = scandir(files->folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char *path = memory_printf("%s/%s", files->folder, entries[i]->d_name);
        struct stat status;
        if (text_starts_with(entries[i]->d_name, files->prefix) && lstat(path, &status) == 0 &&
            !S_ISLNK(status.st_mode)) {
            int64_t changed_ns = (int64_t)status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec;
            latest_ns = changed_ns > latest_ns ? changed_ns : latest_ns;
            if (collection && changed_ns > files->stale_until_ns)
                attach(collection, path);
        }
        free(path);
        free(entries[i]);
    }
    free(entries);
    return latest_ns;
}

void code_files_ignore_present(struct code_files *files)
{
    files->stale_until_ns = visit(files, NULL);
}

void code_files_attach(struct collection *collection, const struct code_files *files)
{
    (void)visit(files, collection);
}
