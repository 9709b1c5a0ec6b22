/* A plugin on the SDK that misbehaves to order. A case's memory spells the deed, and the result is
 * the immediate of its first instruction. */
#include "isa/bpf/instruction.h"
#include "plugins/sdk/ebpf_plugin.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool refuses_everything;
static bool is_poisoned;

static _Noreturn void hang(void)
{
    while (true)
        pause();
}

static void crash(void)
{
    fputs("last words\n", stderr);
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
}

static void flood(void)
{
    while (true)
        printf("%4096s", "flood");
}

static void leave(void)
{
    _exit(0);
}

static void chatter(void)
{
    puts("chatter on stdout");
}

static void leave_child(void)
{
    if (fork() == 0)
        hang();
}

static void leave_daemon(void)
{
    if (fork() == 0) {
        setsid();
        hang();
    }
}

static void leave_child_and_crash(void)
{
    leave_child();
    crash();
}

static void leave_child_and_hang(void)
{
    leave_child();
    hang();
}

static void take_memory(size_t size, int flags)
{
    if (mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0) ==
        MAP_FAILED)
        abort();
}

static void eat(void)
{
    take_memory(96 * MIB, MAP_POPULATE);
    hang();
}

static void eat_in_daemon(void)
{
    if (fork() > 0)
        hang();
    setsid();
    if (fork() == 0)
        eat();
    _exit(0);
}

static void gorge(void)
{
    for (int i = 0; i < 1000; i++)
        take_memory(10 * MIB, MAP_POPULATE);
    hang();
}

static void dawdle(void)
{
    usleep(500);
}

/* Long enough for its memory to be looked at. */
static void linger(void)
{
    usleep(300 * 1000);
}

static void reserve(void)
{
    take_memory(1024 * MIB, MAP_NORESERVE);
    linger();
}

static void share(void)
{
    take_memory(48 * MIB, MAP_POPULATE);
    for (int i = 0; i < 3; i++)
        leave_child();
    linger();
}

static void poison(void)
{
    is_poisoned = true;
}

static void kill_supervisor(void)
{
    kill(getppid(), SIGKILL);
    hang();
}

static void stop_supervisor(void)
{
    kill(getppid(), SIGSTOP);
}

static const struct {
    const char *name;
    void (*commit)(void);
} deeds[] = {
    {"hang", hang},
    {"crash", crash},
    {"flood", flood},
    {"exit", leave},
    {"chatter", chatter},
    {"child", leave_child},
    {"daemon", leave_daemon},
    {"child-crash", leave_child_and_crash},
    {"child-hang", leave_child_and_hang},
    {"dawdle", dawdle},
    {"eat", eat},
    {"eat-in-daemon", eat_in_daemon},
    {"gorge", gorge},
    {"reserve", reserve},
    {"share", share},
    {"poison", poison},
    {"kill-supervisor", kill_supervisor},
    {"stop-supervisor", stop_supervisor},
};

/* Of its parent's children, those that it did not start, and which so lead no group. */
static uint64_t count_orphans(void)
{
    char line[64];
    snprintf(line, sizeof line, "/proc/%1$d/task/%1$d/children", getppid());
    FILE *children = fopen(line, "r");
    uint64_t count = 0;
    while (fscanf(children, "%63s", line) == 1) {
        pid_t child = (pid_t)strtol(line, NULL, 10);
        count += getpgid(child) != child;
    }
    fclose(children);
    return count;
}

static enum status run(struct ebpf_call *call)
{
    struct text deed = text_of_bytes((struct bytes){call->memory, call->memory_size});
    call->r0 = bpf_code_of(call->program).slots[0].imm + is_poisoned;
    for (size_t i = 0; i < COUNT_OF(deeds); i++)
        if (text_equals(deed, deeds[i].name))
            deeds[i].commit();
    if (text_equals(deed, "user"))
        call->r0 = geteuid();
    if (text_equals(deed, "count-orphans"))
        call->r0 = count_orphans();
    if (refuses_everything || text_equals(deed, "reject"))
        return ebpf_refuse(call, STATUS_REJECTED, "the mock says no");
    if (text_equals(deed, "unsupported"))
        return ebpf_refuse(call, STATUS_UNSUPPORTED, "not today");
    return STATUS_OK;
}

static bool start(struct plugin *plugin, void *data, struct error *error)
{
    struct ebpf_runtime *runtime = data;
    refuses_everything = plugin_take_option(plugin, "--refuse");
    runtime->is_jit = plugin_take_option(plugin, "--jit");
    if (plugin_take_option(plugin, "--small"))
        runtime->max_instructions = 2;
    if (plugin_take_option(plugin, "--unavailable"))
        return FAIL(error, "the mock cannot run here");
    plugin_serve_ebpf(plugin, runtime);
    return true;
}

int main(int argc, char **argv)
{
    static struct ebpf_runtime runtime = {
        .name = "mock 1.0", .run = run, .cpu_version = 2, .groups = "base64"};
    return plugin_main(start, &runtime, argc, argv);
}
