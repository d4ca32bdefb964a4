#include "collect/inject/code.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hash.h"
#include "collect/code_files.h"
#include "collect/inject/channel.h"
#include "collect/inject/guest.h"
#include "collect/inject/kept_code.h"
#include "collect/inject/map.h"
#include "collect/inject/output.h"
#include "collect/inject/pc_sampling.h"

static atomic_size_t saved_bytes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map modules_seen; /* by CUPTI's id */

static bool write_new(const char *path, const char *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written = file >= 0 && guest_write(file, bytes, size);
    return file >= 0 && close(file) == 0 && is_written;
}

static void path_of(uint64_t identity, char path[PATH_MAX])
{
    char name[64];
    snprintf(name, sizeof name, CODE_FILE_PREFIX "%016" PRIx64, identity);
    output_path(name, path, PATH_MAX);
}

static void tell_failure(void)
{
    channel_tell(CONTROL_WRITE_FAILED, &(struct control_failure){errno}, sizeof(struct control_failure));
}

static void save(const char *bytes, size_t size, const char *path)
{
    char name[64], partial[PATH_MAX];
    snprintf(name, sizeof name, "partial-code-%d", (int)syscall(SYS_gettid));
    output_path(name, partial, sizeof partial);
    if (access(path, F_OK) == 0) /* each GPU and each process loads the same cubins */
        return;
    if (atomic_fetch_add(&saved_bytes, size) + size > (size_t)CODE_LIMIT_MIB << 20) {
        output_warn("the program loaded more than %d MiB of GPU code, and the rest was not kept for `rafter isa`; with "
                    "CUDA_MODULE_LOADING=LAZY it loads only what it uses",
                    CODE_LIMIT_MIB);
    } else if (!write_new(partial, bytes, size) || rename(partial, path) != 0) {
        tell_failure();
        unlink(partial);
    }
}

static void save_module(const CUpti_ModuleResourceData *module)
{
    char path[PATH_MAX], link[PATH_MAX];
    uint64_t other_name = 0;
    if (!module->pCubin || !module->cubinSize || !output_is_open())
        return;
    path_of(hash_of_file(module->pCubin, module->cubinSize), path);
    save(module->pCubin, module->cubinSize, path);
    if (!parts_are_late() || !pc_sampling_name_earlier_cubin(module->pCubin, module->cubinSize, &other_name))
        return;
    path_of(other_name, link);
    if (symlink(basename(path), link) != 0 && errno != EEXIST)
        tell_failure();
}

static bool is_first_use(const CUpti_ModuleResourceData *module)
{
    pthread_mutex_lock(&lock);
    bool is_first = !map_get(&modules_seen, module->moduleId);
    if (is_first)
        map_put(&modules_seen, module->moduleId, true);
    pthread_mutex_unlock(&lock);
    return is_first;
}

static bool start(void)
{
    saved_bytes = 0;
    pthread_mutex_lock(&lock);
    map_clear(&modules_seen);
    pthread_mutex_unlock(&lock);
    kept_code_visit(save_module);
    return inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED) &&
           (!parts_are_late() || inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_PROFILED));
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    bool is_used = id == CUPTI_CBID_RESOURCE_MODULE_PROFILED && parts_are_late();
    if (domain != CUPTI_CB_DOMAIN_RESOURCE || !data || (id != CUPTI_CBID_RESOURCE_MODULE_LOADED && !is_used))
        return;
    const CUpti_ModuleResourceData *module = ((const CUpti_ResourceData *)data)->resourceDescriptor;
    if (module && (!is_used || is_first_use(module)))
        save_module(module);
}

const struct inject_part inject_code = {.id = PART_CODE, .start = start, .callback = on_callback};
