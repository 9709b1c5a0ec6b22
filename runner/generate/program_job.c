/* A BPF program's suite. Its disassembly, a line for each instruction, stands for its source. */
#include "isa/bpf/disassembler.h"
#include "runner/generate/job.h"
#include "runner/support/files.h"

#include <inttypes.h>
#include <stdlib.h>

struct writer {
    struct suite_job *job;
    struct program_subject *subject;
    size_t *lines;      /* by slot */
    const char **tests; /* by goal: the first that meets it */
    bool *executed;     /* by slot */
};

static struct line_place place_of(const struct writer *writer, size_t pc)
{
    return (struct line_place){writer->job->coverage.sources, writer->lines[pc]};
}

static bool write_listing(struct writer *writer)
{
    struct suite_job *job = writer->job;
    struct bpf_code code = job->program->code;
    struct buffer text = {0};
    buffer_printf(&text, "# " BLANK_SEAL ": the program, in %s.\n",
                  bpf_dialect_name(job->program->dialect));
    for (size_t pc = 0, line = 2; pc < code.count; line++) {
        size_t start = text.size;
        size_t slots = bpf_disassemble_one(&text, job->program->dialect, code, pc);
        buffer_printf(&text, "%*s# slot %zu\n", (int)(32 - smaller_of(text.size - start, 31)), "",
                      pc);
        for (; slots > 0 && pc < code.count; slots--)
            writer->lines[pc++] = line;
    }
    const char *path = job_path(job, ".asm");
    bool is_written = sealed_file_write(path, buffer_bytes(&text), &job->error);
    struct bytes listing = arena_copy_bytes(&job->arena, buffer_bytes(&text));
    buffer_free(&text);
    ARENA_APPEND(&job->arena, job->coverage.sources, job->coverage.source_count,
                 covered_source_of(&job->arena, path, text_of_bytes(listing)));
    return is_written;
}

static const char *listing_of(struct arena *arena, const struct program_subject *subject,
                              struct bytes memory)
{
    size_t shown = memory.size;
    while (shown > 0 && memory.data[shown - 1] == 0)
        shown--;
    struct buffer text = {0};
    buffer_printf(&text, "%zu bytes: ", memory.size);
    buffer_append_hex(&text, (struct bytes){memory.data, smaller_of(shown, 128)}, "");
    buffer_append_string(&text, shown < memory.size || shown > 128 ? "..." : "");
    if (subject->ending == ENDING_EXIT)
        buffer_printf(&text, "\nreturns 0x%" PRIx64 "\n", subject->r0);
    else
        buffer_printf(&text, "\nfaults: %s\n", subject->fault.message);
    const char *listing = arena_copy_string(arena, buffer_string(&text));
    buffer_free(&text);
    return listing;
}

/* Inputs on which an eBPF program is unsafe lie where no run of the folder hands them to a VM. */
static bool folder_for_test(struct suite_job *job, bool is_unsafe, const char **folder)
{
    *folder = job_path(job, is_unsafe ? "/faults" : "");
    return !is_unsafe ||
           (directory_make(*folder, &job->error) &&
            file_write(job_path(job, "/faults/.lockstep-ignore"), (struct bytes){0}, &job->error));
}

static bool write_test(struct writer *writer, struct bytes memory, struct readings *readings)
{
    struct suite_job *job = writer->job;
    struct arena *arena = &job->arena;
    struct coverage *coverage = &job->coverage;
    struct program_subject *subject = writer->subject;
    size_t count = job->program->code.count;
    memset(subject->executed, 0, count);
    readings_clear(readings);
    program_run(&subject->subject, memory, 0, readings);
    bool faults = subject->ending == ENDING_FAULT;
    bool is_unsafe = faults && job->program->dialect == DIALECT_EBPF;
    struct covered_test description = {
        faults ? arena_printf(arena, "test_%03zu_faults", coverage->test_count + 1)
               : arena_printf(arena, "test_%03zu_returns_0x%" PRIx64, coverage->test_count + 1,
                              subject->r0),
        listing_of(arena, subject, memory)};
    ARENA_APPEND(arena, coverage->tests, coverage->test_count, description);
    coverage->calls++;
    for (size_t pc = 0; pc < count && !is_unsafe; pc++)
        writer->executed[pc] |= subject->executed[pc];
    for (size_t i = 0; i < readings->count; i++)
        if (readings->distances[readings->goals[i]] == 0 && !writer->tests[readings->goals[i]])
            writer->tests[readings->goals[i]] = description.name;
    if (faults)
        ARENA_APPEND(arena, coverage->bugs, coverage->bug_count,
                     (struct likely_bug){arena_copy_string(arena, subject->fault.message),
                                         place_of(writer, smaller_of(subject->last_pc, count - 1)),
                                         description.name});
    struct test_case test = program_case(&subject->scratch, subject, memory);
    const char *folder;
    return folder_for_test(job, is_unsafe, &folder) &&
           job_write_case(job, folder, &test, &description);
}

static void describe_slot(const struct writer *writer, size_t pc)
{
    struct arena *arena = &writer->job->arena;
    struct coverage *coverage = &writer->job->coverage;
    const struct bpf_form *form = writer->subject->forms[pc];
    struct line_place place = place_of(writer, pc);
    if (!form || (!writer->subject->is_reachable[pc] && !writer->executed[pc]))
        return;
    mark_line(place, writer->executed[pc]);
    if (writer->executed[pc])
        ARENA_APPEND(arena, coverage->executed_pcs, coverage->executed_count, pc);
    struct text line = line_text(place);
    struct text instruction = text_trim(text_take_until(&line, '#'));
    for (size_t jumps = 0; jumps < 2 && form->kind == KIND_BRANCH; jumps++)
        ARENA_APPEND(arena, coverage->branches, coverage->branch_count,
                     (struct covered_branch){
                         .pc = pc,
                         .jumps = jumps,
                         .place = place,
                         .condition = instruction,
                         .outcome = jumps ? "jumps" : "falls through",
                         .test = writer->tests[GOALS_A_SLOT * pc + jumps],
                         .nearness = coverage->suite.nearness[GOALS_A_SLOT * pc + jumps]});
}

static bool write_suite(struct suite_job *job, struct program_subject *subject)
{
    struct arena *arena = &job->arena;
    struct coverage *coverage = &job->coverage;
    size_t count = job->program->code.count;
    struct writer writer = {job, subject, ARENA_NEW(arena, size_t, count),
                            ARENA_NEW(arena, const char *, subject->subject.goal_count),
                            ARENA_NEW(arena, bool, count)};
    struct readings readings = readings_new(arena, subject->subject.goal_count);
    if (coverage->suite.count == 0)
        return FAIL(&job->error, "no input gives a run that can be a test: %s",
                    subject->unusable.message);
    if (!directory_make(job_path(job, ""), &job->error) || !write_listing(&writer))
        return false;
    subject->executed = ARENA_NEW(arena, bool, count);
    bool is_written = true;
    for (size_t i = 0; i < coverage->suite.count && is_written; i++)
        is_written = write_test(&writer, coverage->suite.tests[i].steps[0], &readings);
    for (size_t pc = 0; pc < count && is_written; pc++)
        describe_slot(&writer, pc);
    if (subject->unusable.message[0])
        ARENA_APPEND(
            arena, coverage->notes, coverage->note_count,
            arena_printf(arena, "some inputs cannot be tests: %s", subject->unusable.message));
    return is_written;
}

bool run_program_job(struct suite_job *job, int64_t started)
{
    struct program_subject *subject = program_subject_new(&job->arena, job->program, &job->error);
    if (!subject)
        return false;
    job_search(job, &subject->subject, started);
    bool is_written = write_suite(job, subject);
    program_subject_free(subject);
    return is_written;
}
