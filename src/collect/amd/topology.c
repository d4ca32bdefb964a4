#include "collect/amd/topology.h"

#include <dirent.h>
#include <glob.h>
#include <string.h>

#include "base/file.h"

enum { SYSFS_FILE_LIMIT_BYTES = 1 << 16 };
static const char SOURCE[] = "the driver's topology";

/* "" for a file that cannot be read, as are those of the GPUs that a container or a job may not use. */
static const char *read_small_file(struct arena *arena, const char *path)
{
    struct text text = {0};
    struct error ignored;
    if (file_read(path, SYSFS_FILE_LIMIT_BYTES, &text, &ignored) < 0)
        text.length = 0;
    return text_finish(&text, arena);
}

static const char *sysfs_root(void)
{
    const char *root = getenv("RAFTER_SYSFS");
    return root && *root ? root : "/sys";
}

static uint64_t read_number(struct arena *arena, const char *path)
{
    return strtoull(read_small_file(arena, path), NULL, 10);
}

/* The lines are "name value". 0 for one that is absent. */
static uint64_t property(const char *properties, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = properties; (at = strstr(at, name)); at += length)
        if ((at == properties || at[-1] == '\n') && at[length] == ' ')
            return strtoull(at + length, NULL, 10);
    return 0;
}

static double ratio(uint64_t whole, uint64_t part)
{
    return part ? (double)whole / (double)part : 0;
}

/* The function bits of a partition's location hold its number; the modes are kept by the device as a whole. */
static void read_partitions(struct arena *arena, const char *root, const char *properties, struct amd_specs *specs)
{
    static const struct {
        enum amd_spec spec;
        const char *file;
    } modes[] = {{SPEC_COMPUTE_PARTITION, "current_compute_partition"},
                 {SPEC_MEMORY_PARTITION, "current_memory_partition"}};
    unsigned location = (unsigned)property(properties, "location_id");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const char *mode =
            read_small_file(arena, arena_printf(arena, "%s/bus/pci/devices/%04x:%02x:%02x.0/%s", root,
                                                (unsigned)property(properties, "domain"), (location >> 8) & 0xff,
                                                (location >> 3) & 0x1f, modes[i].file));
        if (*mode)
            amd_specs_set_word(specs, modes[i].spec, arena_strndup(arena, mode, strcspn(mode, "\n")), SOURCE);
    }
}

static int read_gpu(struct arena *arena, const char *root, const char *properties, struct topology_gpu *gpu,
                    struct error *err)
{
    uint64_t simds_per_cu = property(properties, "simd_per_cu");
    unsigned version = (unsigned)property(properties, "gfx_target_version");
    const struct {
        enum amd_spec spec;
        const char *field;
        double value;
    } numbers[] = {
        {SPEC_CUS, "simd_count / simd_per_cu", ratio(property(properties, "simd_count"), simds_per_cu)},
        {SPEC_ENGINES, "array_count / simd_arrays_per_engine",
         ratio(property(properties, "array_count"), property(properties, "simd_arrays_per_engine"))},
        {SPEC_XCDS, "num_xcc", (double)property(properties, "num_xcc")},
        {SPEC_CHIP_ID, "device_id", (double)property(properties, "device_id")},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].value > 0 &&
            amd_specs_set_number(&gpu->specs, numbers[i].spec, numbers[i].value, SOURCE, numbers[i].field, err) < 0)
            return -1;
    amd_specs_set_word(&gpu->specs, SPEC_ARCH,
                       arena_printf(arena, "gfx%u%u%x", version / 10000 % 100, version / 100 % 100, version % 100),
                       SOURCE);
    gpu->unique_id = property(properties, "unique_id");
    read_partitions(arena, root, properties, &gpu->specs);
    return 0;
}

int topology_read(struct topology *out, struct error *err)
{
    struct arena arena = {0};
    const char *root = sysfs_root();
    const char *nodes = arena_printf(&arena, "%s/class/kfd/kfd/topology/nodes", root);
    struct dirent **entries = NULL;
    int count = scandir(nodes, &entries, NULL, versionsort);
    int status = count < 0 ? error_system(err, "the amdgpu driver is not loaded: %s", nodes) : 0;
    for (int i = 0; i < count; i++) {
        struct topology_gpu gpu = {0};
        const char *path = arena_printf(&arena, "%s/%s/properties", nodes, entries[i]->d_name);
        const char *properties = text_to_integer(entries[i]->d_name, &gpu.node) ? read_small_file(&arena, path) : "";
        if (status == 0 && property(properties, "simd_count") > 0) {
            if (read_gpu(&arena, root, properties, &gpu, err) < 0)
                status = error_wrap(err, "%s", path);
            gpu.driver_id = read_number(&arena, arena_printf(&arena, "%s/%s/gpu_id", nodes, entries[i]->d_name));
            *ARRAY_PUSH(out->gpus) = gpu;
        }
        free(entries[i]);
    }
    if (status == 0 && !out->gpus.count)
        status = error_set(err, "%s lists no GPU that this process may use", nodes);
    free(entries);
    arena_free(&arena);
    return status;
}

void topology_find_shared(const struct topology *topology, bool *is_shared)
{
    struct arena arena = {0};
    const char *processes = arena_printf(&arena, "%s/class/kfd/kfd/proc/", sysfs_root());
    uint64_t *users = arena_alloc(&arena, topology->gpus.count, sizeof *users);
    glob_t queues = {0};
    glob(arena_printf(&arena, "%s*/queues/*/gpuid", processes), GLOB_NOSORT, NULL, &queues);
    for (size_t i = 0; i < queues.gl_pathc; i++) {
        uint64_t pid = strtoull(queues.gl_pathv[i] + strlen(processes), NULL, 10);
        uint64_t id = read_number(&arena, queues.gl_pathv[i]);
        for (size_t gpu = 0; id && gpu < topology->gpus.count; gpu++) {
            if (topology->gpus.items[gpu].driver_id != id)
                continue;
            is_shared[gpu] |= users[gpu] && users[gpu] != pid;
            users[gpu] = pid;
        }
    }
    globfree(&queues);
    arena_free(&arena);
}
