/* A small sol_compat library. Its Effects are the bytes of the Context's field 99, or else the
 * Context's accounts, units and data. Field 98 asks the FAULTY variant to misbehave. */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef FAULTY
#define FAULTY 0
#endif

enum {
    ACCOUNTS = 3,
    DATA = 5,
    UNITS = 6,
    FAULT = 98,
    ANSWER = 99,
};

enum fault {
    SEGFAULT = 1,
    ABORT,
    HANG,
    OVERSIZED,
    OVERRUN,
    REFUSE,
    HEAP_OVERFLOW,
    SIGNED_OVERFLOW,
    UNSET_LENGTH,
    SHOW_BUFFER,
};

#ifdef LARGE_TLS
_Thread_local __attribute__((tls_model("initial-exec"), aligned(4096))) char large[1 << 20];
#endif

static int scratch_file = -1;
static pid_t initialised_in;

#ifdef THREADED
static void *idle(void *unused)
{
    pause();
    return unused;
}
#endif

void sol_compat_init(int log_level)
{
#ifndef LENIENT
    if (initialised_in)
        abort();
#endif
    initialised_in = getpid();
    scratch_file = memfd_create("accounts", 0);
    printf("mock: log level %d\n", log_level);
#ifdef THREADED
    pthread_create(&(pthread_t){0}, NULL, idle, NULL);
#endif
#ifdef LARGE_TLS
    large[sizeof large - 1] = 1;
#endif
}

void sol_compat_fini(void)
{
    if (getenv("MOCK_FINISHED"))
        fclose(fopen(getenv("MOCK_FINISHED"), "w"));
}

const void *sol_compat_get_features_v1(void)
{
    static const uint64_t hardcoded[] = {1};
    static const uint64_t supported[] = {3, 2};
    static const struct {
        uint64_t size;
        const uint64_t *hardcoded;
        uint64_t hardcoded_count;
        const uint64_t *supported;
        uint64_t supported_count;
    } list = {sizeof list, hardcoded, 1, supported, 2};
    return &list;
}

/* Aborts if this process shares its file with another, or has lost its thread to fork(). */
static void check_state(void)
{
    pid_t own = getpid();
    pid_t last = own;
    if (pread(scratch_file, &last, sizeof last, 0) < 0 || last != own ||
        pwrite(scratch_file, &own, sizeof own, 0) < 0)
        abort();
#ifdef THREADED
    if (initialised_in != own)
        abort();
#endif
}

static uint64_t take_varint(const uint8_t **in)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        value |= (uint64_t)(**in & 0x7f) << shift;
        if (*(*in)++ < 0x80)
            return value;
    }
}

static int misbehave(uint64_t fault, uint8_t *out, uint64_t *out_size)
{
    volatile int number = INT_MAX;
    volatile char *heap = malloc(number % 10 + 1);
    if (fault == SEGFAULT)
        raise(SIGSEGV);
    if (fault == ABORT) {
        puts("mock: giving up");
        abort();
    }
    if (fault == HANG)
        pause();
    if (fault == OVERRUN)
        out[*out_size] = 1;
    if (fault == HEAP_OVERFLOW)
        heap[number % 10 + 1] = 1;
    if (fault == SIGNED_OVERFLOW)
        number = number + 1;
    free((void *)heap);
    if (fault == SHOW_BUFFER) {
        memcpy(out, (uint8_t[]){DATA << 3 | 2, 16}, 2);
        *out_size = 2 + 16;
    } else if (fault != UNSET_LENGTH) {
        *out_size = fault == OVERSIZED ? *out_size + 1 : 0;
    }
    return fault != REFUSE;
}

int sol_compat_instr_execute_v1(uint8_t *out, uint64_t *out_size, const uint8_t *in, uint64_t size)
{
    uint8_t *next = out;
    if (getenv("ENABLE_VM_TRACING"))
        puts("mock: tracing");
    if (getenv("MOCK_CHECKS_STATE"))
        check_state();
    if (getenv("MOCK_NEEDS_UNITS") && (size == 0 || in[0] != UNITS << 3))
        return misbehave(FAULTY ? ABORT : REFUSE, out, out_size);
    for (const uint8_t *end = in + size; in < end;) {
        const uint8_t *start = in;
        uint64_t tag = take_varint(&in);
        uint64_t value = take_varint(&in);
        in += tag % 8 == 2 ? value : 0;
        if (tag / 8 == FAULT && FAULTY)
            return misbehave(value, out, out_size);
        if (tag / 8 == ANSWER) {
            memcpy(out, in - value, value);
            *out_size = value;
            return 1;
        }
        if (tag / 8 != ACCOUNTS && tag / 8 != DATA && tag / 8 != UNITS)
            continue;
        memcpy(next, start, in - start);
        if (tag / 8 == UNITS)
            *next = 4 << 3;
        next += in - start;
        /* The bug that fuzzing should find. */
        if (FAULTY && tag / 8 == DATA && value >= 3 && (in - value)[2] >= 0x80)
            next[-1] ^= 1;
    }
    *out_size = next - out;
    return 1;
}

#define SAME_AS_INSTR(name)                                                                        \
    int name(uint8_t *, uint64_t *, const uint8_t *, uint64_t)                                     \
        __attribute__((alias("sol_compat_instr_execute_v1")))
SAME_AS_INSTR(sol_compat_txn_execute_v1);
SAME_AS_INSTR(sol_compat_type_execute_v1);
SAME_AS_INSTR(sol_compat_vm_syscall_execute_v1);
SAME_AS_INSTR(sol_compat_elf_loader_v1);

static const uint8_t *follow(const uint8_t *offset)
{
    return offset + *(const uint32_t *)offset;
}

/* Reports the size of elf_data as text_cnt. */
int sol_compat_elf_loader_v2(uint8_t *out, uint64_t *out_size, const uint8_t *in, uint64_t size)
{
    (void)size;
    const uint8_t *table = follow(in);
    const uint16_t *vtable = (const uint16_t *)(table - *(const int32_t *)table);
    struct {
        uint32_t root;
        uint16_t vtable[6];
        int32_t table[2];
        uint64_t text_count;
    } effects = {16, {10, 16, 0, 0, 8}, {12}, *(const uint32_t *)follow(table + vtable[2])};
    memcpy(out, &effects, sizeof effects);
    *out_size = sizeof effects;
    return 0;
}
