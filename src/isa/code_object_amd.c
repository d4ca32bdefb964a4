/* The layout is that of LLVM's "User Guide for AMDGPU Backend", for code object versions 3 and later. */
#include "base/names.h"
#include "base/text.h"
#include "isa/code_object.h"
#include "isa/elf_file.h"
#include "isa/facts.h"
#include "isa/metadata.h"

enum { NOTE_METADATA = 32, SYMBOL_VERSION_2_KERNEL = 10, DESCRIPTOR_BYTES = 64 };

static int read_metadata(const struct elf_file *file, struct arena *arena, const struct node **root, struct error *err)
{
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].header.sh_type != SHT_NOTE)
            continue;
        Elf_Data *data = elf_getdata(elf_getscn(file->elf, i), NULL);
        GElf_Nhdr note;
        size_t name = 0, content = 0;
        for (size_t at = 0; data && at < data->d_size;) {
            if (!(at = gelf_getnote(data, at, &note, &name, &content)))
                return error_set(err, "damaged code object: a note ends past section %.80s", file->sections[i].name);
            struct span bytes = {data->d_buf, data->d_size};
            if (note.n_type == NOTE_METADATA && span_starts_with(span_from(bytes, name), "AMDGPU"))
                return metadata_unpack(arena, span_part(bytes, content, note.n_descsz), root, err);
        }
    }
    return 0;
}

/* The symbol's offset in its section, which must hold `size` bytes there. */
static int locate(const struct elf_file *file, const struct elf_symbol *symbol, uint64_t size, uint64_t *offset,
                  struct error *err)
{
    *offset = symbol->entry.st_value - (file->header.e_type == ET_REL ? 0 : symbol->section->header.sh_addr);
    if (!span_holds(symbol->section->data, *offset, size))
        return error_set(err, "damaged code object: symbol %.200s lies outside its section", symbol->name);
    return 0;
}

static void read_descriptor(struct span descriptor, struct isa_kernel *kernel)
{
    enum { WAVE32_PROPERTY = 1 << 10, WORKGROUP_PROCESSOR_MODE = 1 << 29 };
    uint64_t rsrc3 = span_integer(descriptor, 44, 4), rsrc1 = span_integer(descriptor, 48, 4);
    struct isa_resources *resources = &kernel->resources;
    const struct amd_target *target = facts_target_named(kernel->arch);
    resources->shared_bytes = (int64_t)span_integer(descriptor, 0, 4);
    resources->scratch_bytes = (int64_t)span_integer(descriptor, 4, 4);
    resources->wave_size = span_integer(descriptor, 56, 2) & WAVE32_PROPERTY ? 32 : 64;
    resources->paired_units = (rsrc1 & WORKGROUP_PROCESSOR_MODE) != 0;
    if (!target)
        return;
    resources->allocated_registers = (int64_t)((rsrc1 & 63) + 1) * target->register_step * 64 / resources->wave_size;
    resources->registers = resources->allocated_registers;
    if (target->has_unified_registers)
        resources->accum_offset = (int64_t)((rsrc3 & 63) + 1) * 4;
}

/* Version 3 has one bit, which compilers set unless XNACK is off. */
static enum isa_xnack read_xnack(uint32_t flags, int64_t version)
{
    enum { ANY = 0x100, ON = 0x300 };
    if (!(flags & ANY))
        return XNACK_OFF;
    return version > 3 && (flags & ON) == ON ? XNACK_ON : XNACK_ANY;
}

static int compare_places(const void *left, const void *right)
{
    const struct elf_symbol *a = *(const struct elf_symbol *const *)left, *b = *(const struct elf_symbol *const *)right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    if (a->entry.st_value != b->entry.st_value)
        return a->entry.st_value < b->entry.st_value ? -1 : 1;
    return (a > b) - (a < b);
}

struct symbols {
    struct names described; /* the names that have a kernel descriptor */
    ARRAY(const struct elf_symbol *) descriptors, functions;
};

static int gather(const struct elf_file *file, struct symbols *symbols, struct error *err)
{
    for (size_t i = 0; i < file->symbol_count; i++) {
        const struct elf_symbol *symbol = &file->symbols[i];
        if (GELF_ST_TYPE(symbol->entry.st_info) == SYMBOL_VERSION_2_KERNEL)
            return error_set(err, "it is a code object of version 2, and rafter reads versions 3 and later");
        if (symbol->section && text_ends_with(symbol->name, ".kd") &&
            names_add_bytes(&symbols->described, symbol->name, strlen(symbol->name) - strlen(".kd")) ==
                symbols->descriptors.count)
            *ARRAY_PUSH(symbols->descriptors) = symbol;
    }
    size_t kernels = 0;
    for (size_t i = 0; i < file->symbol_count; i++) {
        const struct elf_symbol *symbol = &file->symbols[i];
        if (!symbol->section || !(symbol->section->header.sh_flags & SHF_EXECINSTR))
            continue;
        bool is_kernel = names_find(&symbols->described, symbol->name) != NAME_ABSENT;
        kernels += is_kernel;
        if (is_kernel || GELF_ST_TYPE(symbol->entry.st_info) == STT_FUNC)
            *ARRAY_PUSH(symbols->functions) = symbol;
    }
    if (kernels < symbols->descriptors.count)
        return error_set(err, "damaged code object: it has %zu kernel descriptors but code for %zu",
                         symbols->descriptors.count, kernels);
    if (symbols->functions.count)
        qsort(symbols->functions.items, symbols->functions.count, sizeof *symbols->functions.items, compare_places);
    return 0;
}

static int add_function(const struct elf_file *file, const struct symbols *symbols, size_t index, const char *arch,
                        struct isa_object *object, struct error *err)
{
    const struct elf_symbol *symbol = symbols->functions.items[index];
    const struct elf_symbol *next = index + 1 < symbols->functions.count ? symbols->functions.items[index + 1] : NULL;
    uint64_t offset = 0, size = symbol->entry.st_size;
    if (locate(file, symbol, size, &offset, err) < 0)
        return -1;
    /* Hand-written kernels give no size. */
    if (size == 0)
        size = symbol->section->data.size - offset;
    if (next && next->section == symbol->section && next->entry.st_value - symbol->entry.st_value - 1 < size)
        size = next->entry.st_value - symbol->entry.st_value;
    struct isa_kernel *kernel = isa_object_add(object, ISA_AMD, arch, symbol->name);
    kernel->code_object_version = file->header.e_ident[EI_ABIVERSION] + 2;
    kernel->xnack = read_xnack(file->header.e_flags, kernel->code_object_version);
    kernel->section = arena_strdup(&object->arena, symbol->section->name);
    kernel->address = symbol->entry.st_value;
    kernel->file_offset = symbol->section->header.sh_offset + offset;
    kernel->code_bytes = (int64_t)size;
    uint32_t described = names_find(&symbols->described, symbol->name);
    kernel->is_function = described >= symbols->descriptors.count;
    if (kernel->is_function)
        return 0;
    const struct elf_symbol *descriptor = symbols->descriptors.items[described];
    if (locate(file, descriptor, DESCRIPTOR_BYTES, &offset, err) < 0)
        return -1;
    read_descriptor(span_part(descriptor->section->data, offset, DESCRIPTOR_BYTES), kernel);
    return 0;
}

int code_object_read_amd(const struct elf_file *file, struct isa_object *object, struct error *err)
{
    struct arena scratch = {0};
    struct symbols symbols = {0};
    const struct node *metadata = NULL;
    int status = gather(file, &symbols, err) < 0 ? -1 : read_metadata(file, &scratch, &metadata, err);
    const struct amd_target *target = facts_target_numbered(file->header.e_flags & 0xff);
    const char *arch =
        target ? target->name : metadata_processor(&object->arena, node_text(metadata, "amdhsa.target", ""));
    if (status == 0 && !arch)
        status = error_set(err, "the code object is for the unknown processor 0x%02x", file->header.e_flags & 0xff);
    for (size_t i = 0; status == 0 && i < symbols.functions.count; i++)
        status = add_function(file, &symbols, i, arch, object, err);
    if (status == 0)
        metadata_apply(metadata, object);
    free(symbols.descriptors.items);
    free(symbols.functions.items);
    names_free(&symbols.described);
    arena_free(&scratch);
    return status;
}
