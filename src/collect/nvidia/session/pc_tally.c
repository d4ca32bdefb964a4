#include "collect/nvidia/session/pc_tally.h"

#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "code/samples.h"
#include "collect/code_files.h"

struct pc_place {
    uint64_t code;
    uint32_t function, offset, reason, unused;
};

void pc_tally_add(struct pc_tally *tally, uint64_t code, const char *function, uint32_t offset, const char *reason,
                  uint32_t count)
{
    struct pc_place place = {code, names_add(&tally->functions, function), offset, names_add(&tally->reasons, reason),
                             0};
    uint32_t index = names_add_bytes(&tally->places, &place, sizeof place);
    if (index == tally->counts.count)
        ARRAY_PUSH(tally->counts);
    tally->counts.items[index] += count;
}

void pc_tally_add_time(struct pc_tally *tally, size_t kernel, double duration_ns)
{
    while (tally->kernel_ns.count <= kernel)
        ARRAY_PUSH(tally->kernel_ns);
    tally->kernel_ns.items[kernel] += duration_ns > 0 ? duration_ns : 0;
}

static void store_cubin(struct collection *collection, const char *folder, uint64_t code,
                        const struct code_sample *samples, size_t count)
{
    char *path = memory_printf("%s/" CODE_FILE_PREFIX "%016" PRIx64, folder, code);
    char *target = realpath(path, NULL);
    const char *name = basename(target ? target : path);
    struct text cubin = {0};
    struct error err;
    if (file_read(path, (size_t)CODE_LIMIT_MIB << 20, &cubin, &err) < 0)
        cubin.length = 0; /* it was not kept, and the samples have only their offsets */
    struct span bytes = {(void *)cubin.bytes, cubin.length};
    if (code_add_samples(collection->recording, name, bytes, samples, count, &err) < 0) {
        collect_warn(collection, "some PC samples have no instructions or lines: %s", err.text);
        (void)code_add_samples(collection->recording, name, (struct span){0}, samples, count, &err);
    }
    free(cubin.bytes);
    free(target);
    free(path);
}

void pc_tally_store(const struct pc_tally *tally, struct collection *collection, const char *folder)
{
    struct names codes = {0};
    ARRAY(struct cubin_samples {
        uint64_t code;
        ARRAY(struct code_sample) samples;
    })
    cubins = {0};
    for (size_t i = 0; i < tally->places.count; i++) {
        struct pc_place place;
        memcpy(&place, tally->places.items[i], sizeof place);
        uint32_t cubin = names_add_bytes(&codes, &place.code, sizeof place.code);
        if (cubin >= cubins.count)
            ARRAY_PUSH(cubins)->code = place.code;
        *ARRAY_PUSH(cubins.items[cubin].samples) =
            (struct code_sample){tally->functions.items[place.function], place.offset,
                                 tally->reasons.items[place.reason], tally->counts.items[i]};
    }
    for (size_t i = 0; i < cubins.count; i++) {
        store_cubin(collection, folder, cubins.items[i].code, cubins.items[i].samples.items,
                    cubins.items[i].samples.count);
        free(cubins.items[i].samples.items);
    }
    free(cubins.items);
    names_free(&codes);
}

double pc_tally_lacking_share(const struct pc_tally *tally, const struct recording *recording)
{
    double total_ns = 0, lacking_ns = 0;
    for (size_t i = 0; i < tally->kernel_ns.count; i++) {
        total_ns += tally->kernel_ns.items[i];
        if (names_find(&tally->functions, recording->kernels.items[i]) == NAME_ABSENT)
            lacking_ns += tally->kernel_ns.items[i];
    }
    return total_ns > 0 ? lacking_ns / total_ns : 0;
}

void pc_tally_free(struct pc_tally *tally)
{
    names_free(&tally->functions);
    names_free(&tally->reasons);
    names_free(&tally->places);
    free(tally->counts.items);
    free(tally->kernel_ns.items);
}
