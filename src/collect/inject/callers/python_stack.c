#include "collect/inject/callers/python_stack.h"

#include "base/hash.h"
#include "collect/inject/callers/modules.h"
#include "collect/inject/callers/peek.h"
#include "collect/inject/callers/table.h"

enum { DEPTH_LIMIT = 256 };                                                           /* the innermost are kept */
enum { BYTES_FROM_INSTRUCTION = 24, FRAME_HEAD_BYTES = 96 + BYTES_FROM_INSTRUCTION }; /* of a frame, all that is read */
enum { NOT_PYTHONS = 3, LINE_BITS = 64 - 2 * ID_BITS };
#define KNOWN (1ULL << 2 * ID_BITS)
#define INLINED static inline __attribute__((always_inline))

static struct table stacks;          /* by the hash of a stack: its site */
static struct table places;          /* by the hash of a code object and an instruction: its file, function and line */
static _Atomic uint64_t module_call; /* the identity of nn.Module.__call__'s code, whose first local is the module */
static atomic_bool is_checked;       /* a stack has been read through `peek`, so frames are as expected */

struct frame {
    const char *address, *code;
    uint64_t identity, place; /* of the code; and with the instruction, the key in `places` */
    int64_t instruction;
};

struct stack {
    size_t depth;
    uint64_t hash;
    struct frame frames[DEPTH_LIMIT];
};

/* Gives the bytes, or NULL. With a buffer they are copied by `peek`, and without one the address is trusted. */
INLINED const char *view(const char *address, char *buffer, size_t size)
{
    return !buffer ? address : peek(address, buffer, size) ? buffer : NULL;
}

INLINED const char *top_frame(const struct python *python, const char *state, bool is_careful)
{
    const char *top = is_careful ? peek_pointer(state + python->top) : load_pointer(state + python->top);
    if (python->top_inside < 0 || !top)
        return top;
    return is_careful ? peek_pointer(top + python->top_inside) : load_pointer(top + python->top_inside);
}

/* 3.14 keeps a tag in the low bits of a reference. */
INLINED const char *untagged(const char *reference)
{
    return reference - (uintptr_t)reference % 4;
}

/* The length of a string or of bytes, and up to 24 bytes from its end. It reads whole words, which for a short one
 * begin in its header. */
INLINED uint64_t hash_of_ending(const char *object, size_t header, bool is_careful)
{
    enum { WORD = sizeof(uint64_t) };
    char buffer[3 * WORD];
    size_t length = (size_t)(is_careful ? peek_pointer(object + PY_SIZE) : load_pointer(object + PY_SIZE));
    const char *end = view(object + header + length - sizeof buffer, is_careful ? buffer : NULL, sizeof buffer);
    if (!end || !length)
        return 0;
    end += sizeof buffer;
    uint64_t last = (uint64_t)load_int64(end - WORD);
    if (length < WORD)
        return hash_mix(length << 56, last >> 8 * (WORD - length));
    uint64_t first = (uint64_t)load_int64(end - (length < sizeof buffer ? length : sizeof buffer));
    uint64_t middle = length > 2 * WORD ? (uint64_t)load_int64(end - 2 * WORD) : 0;
    return hash_mix(0, first) + hash_mix(1, middle) * 3 + hash_mix(2, last) * 5 + length;
}

/* A code object's address is used again once it is freed. Since 3.12 each has a serial number. Before, its names and
 * lines have to do, and those objects' addresses are used again just as readily. */
INLINED uint64_t identity_of_code(const struct python *python, const char *code, bool is_careful)
{
    if (python->code.version)
        return (uint32_t)load_int32(code + python->code.version);
    const char *file = load_pointer(code + python->code.file), *name = load_pointer(code + python->code.name);
    uint64_t hash = hash_mix((uintptr_t)file, (uint32_t)load_int32(code + python->code.first_line));
    hash = hash_mix(hash, hash_of_ending(file, python->ascii_bytes, is_careful));
    hash = hash_mix(hash, hash_of_ending(name, python->ascii_bytes, is_careful));
    return hash_mix(hash, hash_of_ending(load_pointer(code + python->code.lines), PY_BYTES_DATA, is_careful));
}

INLINED const char *self_of(const struct python *python, const char *frame)
{
    return untagged(load_pointer(frame + python->frame.locals));
}

/* False if something on the way is no frame. Careful walks leave modules out. */
INLINED bool walk(const struct python *python, const char *state, bool is_careful, struct stack *stack)
{
    char frame_buffer[FRAME_HEAD_BYTES], code_buffer[PY_CODE_HEAD_BYTES];
    const char *address = top_frame(python, state, is_careful);
    uint64_t calls_module = atomic_load_explicit(&module_call, memory_order_relaxed);
    size_t depth = 0;
    uint64_t hash = is_careful;
    for (size_t steps = 0; address && depth < DEPTH_LIMIT && steps < 4 * DEPTH_LIMIT; steps++) {
        const char *frame =
            view(address, is_careful ? frame_buffer : NULL, (size_t)python->frame.instruction + BYTES_FROM_INSTRUCTION);
        if (!frame)
            return false;
        if (!python->frame.owner || frame[python->frame.owner] < NOT_PYTHONS) {
            const char *code = untagged(load_pointer(frame + python->frame.code));
            const char *head = view(code, is_careful ? code_buffer : NULL, sizeof code_buffer);
            if (!head || load_pointer(head + PY_TYPE) != python->code_type)
                return false;
            const char *at = frame + python->frame.instruction;
            int64_t instruction =
                python->code.instructions
                    ? (int64_t)((uintptr_t)load_pointer(at) - (uintptr_t)code - python->code.instructions) >> 1
                    : load_int32(at);
            uint64_t identity = hash_mix(hash_mix(0, (uintptr_t)code), identity_of_code(python, head, is_careful));
            uint64_t place = hash_mix(identity, (uint64_t)instruction);
            stack->frames[depth++] = (struct frame){address, code, identity, place, instruction};
            hash = hash_mix(hash, place);
            if (!is_careful && identity == calls_module && self_of(python, frame))
                hash = hash_mix(hash, module_identity(self_of(python, frame)));
        }
        address = load_pointer(frame + python->frame.previous);
    }
    stack->depth = depth;
    stack->hash = hash;
    return true;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* The line is 0 for a frame that has none, such as the interpreter's own shims. */
static uint64_t read_place(const struct python *python, const struct frame *frame, bool has_modules)
{
    char code[PY_CODE_HEAD_BYTES], file[TEXT_LIMIT], name[256];
    if (!peek(frame->code, code, sizeof code) ||
        !python_read_string(python, load_pointer(code + python->code.file), file, sizeof file) ||
        !python_read_string(python, load_pointer(code + python->code.name), name, sizeof name))
        return 0;
    uint64_t line = python_read_line(python, load_pointer(code + python->code.lines),
                                     load_int32(code + python->code.first_line), frame->instruction);
    uint64_t place = (line >> LINE_BITS ? 0 : line) << 2 * ID_BITS |
                     site_pack((struct site){define_text(file, strlen(file)), define_text(name, strlen(name))});
    if (!module_call && strcmp(name, "_wrapped_call_impl") == 0 && ends_with(file, "torch/nn/modules/module.py")) {
        if (!has_modules)
            return place; /* the frame may be gone, so the thread itself has to meet it */
        if (module_is_one(python, untagged(peek_pointer(frame->address + python->frame.locals))))
            module_call = frame->identity;
        else
            define_note("launches have no module: this PyTorch's nn.Module is not laid out as rafter expects");
    }
    table_put(&places, frame->place, place);
    return place;
}

static uint32_t define_stack(const struct python *python, const struct stack *stack, bool has_modules)
{
    uint32_t outer = 0;
    for (size_t i = stack->depth; i-- > 0;) {
        uint64_t place = table_get(&places, stack->frames[i].place);
        if (!place)
            place = read_place(python, &stack->frames[i], has_modules);
        struct site texts = site_unpack(place);
        uint32_t line = (uint32_t)(place >> 2 * ID_BITS);
        if (line && !(outer = define_frame(CALLER_RECORD_PYTHON_FRAME, outer, texts.frame, texts.module, line)))
            break;
    }
    return outer;
}

static uint32_t define_modules(const struct python *python, const struct stack *stack)
{
    struct module parent = {0};
    uint32_t path = 0;
    for (size_t i = stack->depth; i-- > 0;) {
        const char *self = stack->frames[i].identity == module_call ? self_of(python, stack->frames[i].address) : NULL;
        if (!self)
            continue;
        struct module module = {self, module_identity(self)};
        path = module_path(python, parent, path, module);
        parent = module;
    }
    return path;
}

static struct site define_site(const struct python *python, const struct stack *stack, bool has_modules)
{
    if (table_is_full(&stacks) || table_is_full(&places)) {
        define_note("the program has more distinct Python stacks than rafter keeps; later ones have no line or module");
        return (struct site){0};
    }
    struct site site = {define_stack(python, stack, has_modules), 0};
    site.module = has_modules ? define_modules(python, stack) : 0;
    table_put(&stacks, stack->hash, site_pack(site) | KNOWN);
    return site;
}

static uint32_t innermost_known_frame(const struct stack *stack)
{
    uint32_t outer = 0;
    for (size_t i = stack->depth; i-- > 0;) {
        uint64_t place = table_get(&places, stack->frames[i].place);
        struct site texts = site_unpack(place);
        uint32_t line = (uint32_t)(place >> 2 * ID_BITS);
        uint32_t frame = line ? find_frame(CALLER_RECORD_PYTHON_FRAME, outer, texts.frame, texts.module, line) : outer;
        if (!place || !frame)
            break;
        outer = frame;
    }
    return outer;
}

/* How many outer frames two readings share. The innermost of those may have moved on to another instruction. */
static size_t shared_depth(const struct stack *first, const struct stack *second)
{
    size_t depth = 0;
    while (depth < first->depth && depth < second->depth) {
        const struct frame *a = &first->frames[first->depth - 1 - depth],
                           *b = &second->frames[second->depth - 1 - depth];
        if (a->address != b->address || a->identity != b->identity)
            break;
        depth++;
        if (a->place != b->place)
            break;
    }
    return depth;
}

static void keep_outer_frames(struct stack *stack, size_t depth)
{
    memmove(stack->frames, stack->frames + stack->depth - depth, depth * sizeof *stack->frames);
    stack->depth = depth;
    stack->hash = 1;
    for (size_t i = 0; i < depth; i++)
        stack->hash = hash_mix(stack->hash, stack->frames[i].place);
}

/* The thread runs on while it is read, so one reading may join the frames of several stacks. Only the outer frames that
 * further readings confirm are kept. To drop the whole sample would give a busy function's time to a later, calm one.
 */
static bool read_steady_frames(const struct python *python, const char *state, struct stack *stack)
{
    enum { MOST_READINGS = 6 };
    struct stack again;
    if (!walk(python, state, true, stack))
        return false;
    int lacking = 1; /* confirmations; a thread that is seen to move needs two, since one may be chance */
    for (int reading = 1; lacking && reading < MOST_READINGS; reading++) {
        size_t depth = walk(python, state, true, &again) ? shared_depth(stack, &again) : 0;
        if (!depth)
            continue;
        lacking = depth < stack->depth ? 2 : lacking - 1;
        keep_outer_frames(stack, depth);
    }
    return !lacking;
}

/* Samples find new stacks without end, as in recursion. So they get only a share of the tables, and the rest is kept
 * for launches. */
uint32_t python_stack_sample(const char *state)
{
    static uint32_t spent; /* stacks and frames */
    const struct python *python = python_found;
    struct stack stack;
    if (!python || !state || !read_steady_frames(python, state, &stack))
        return 0;
    uint64_t known = table_get(&stacks, stack.hash);
    if (known)
        return site_unpack(known).frame;
    if (spent >= TABLE_LIMIT / 8)
        return innermost_known_frame(&stack);
    uint32_t count_before = defined_frame_count(), frame = define_site(python, &stack, false).frame;
    spent += 1 + defined_frame_count() - count_before;
    return frame;
}

/* While the interpreter ends, it frees the frames of threads that still run. */
static const char *own_state(const struct python *python)
{
    return python && python->is_initialized() ? python->thread_state() : NULL;
}

/* No address is trusted until one whole stack has proved to be frames of code objects, with names and lines. */
static bool check_layout(const struct python *python, const char *state)
{
    struct stack stack;
    if (!walk(python, state, true, &stack)) {
        python_found = NULL;
        define_note("launches have no Python line or module: the frames of this Python 3.%d are not laid out as rafter "
                    "expects",
                    python->minor);
    } else if (define_site(python, &stack, false).frame) {
        is_checked = true;
    }
    return is_checked;
}

struct site python_stack_own(const char **state, struct table_item **latest)
{
    const struct python *python = python_found;
    if (!(*state = own_state(python)) || (!is_checked && !check_layout(python, *state)))
        return (struct site){0};
    struct stack stack;
    if (!walk(python, *state, false, &stack) || !stack.depth)
        return (struct site){0};
    uint64_t known = table_get_in_order(&stacks, stack.hash, latest);
    return known ? site_unpack(known) : define_site(python, &stack, true);
}

uint64_t python_stack_top(void)
{
    const struct python *python = python_found;
    const char *state = is_checked ? own_state(python) : NULL, *top = state ? top_frame(python, state, false) : NULL;
    return top ? hash_mix((uintptr_t)top, (uint32_t)load_int32(top + python->frame.instruction)) | 1 : 0;
}
