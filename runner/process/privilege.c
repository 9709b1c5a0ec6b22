#include "runner/process/privilege.h"

#include "isa/support/text.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool sudo_names_this_program(void)
{
    const char *command = getenv("SUDO_COMMAND");
    if (!command)
        return true;
    for (struct text rest = text_of(command); rest.size > 0;)
        for (struct text word = text_take_word(&rest); word.size > 0;)
            if (text_equals(text_take_until(&word, '/'), program_invocation_short_name) &&
                word.size == 0)
                return true;
    return false;
}

static bool read_id(const char *variable, uint64_t *id)
{
    const char *value = getenv(variable);
    return value && text_to_u64(text_of(value), 10, id, &(struct error){0}) && *id < UINT32_MAX;
}

/* Caches and the settings of npm, gcloud and their like are found through these. */
static void adopt_environment(const struct passwd *account)
{
    setenv("HOME", account->pw_dir, true);
    setenv("USER", account->pw_name, true);
    setenv("LOGNAME", account->pw_name, true);
}

bool privilege_lower(struct error *error)
{
    uint64_t user;
    uint64_t group;
    if (!read_id("SUDO_UID", &user) || !read_id("SUDO_GID", &group) || user == 0 || getuid() != 0 ||
        !sudo_names_this_program())
        return true;
    const struct passwd *account = getpwuid(user);
    /* `sudo -E` has kept the user's own. */
    const char *home = getenv("HOME");
    if (account && (!home || strcmp(home, "/root") == 0))
        adopt_environment(account);
    if ((account ? initgroups(account->pw_name, group) : setgroups(0, NULL)) != 0 ||
        setegid(group) != 0 || seteuid(user) != 0)
        return FAIL(error, "cannot act as the user who called sudo: %s", strerror(errno));
    return true;
}

bool privilege_is_lowered(void)
{
    return geteuid() != 0 && getuid() == 0;
}

bool privilege_settle(bool as_root)
{
    if (!privilege_is_lowered())
        return true;
    uid_t user = as_root ? 0 : geteuid();
    gid_t group = as_root ? getgid() : getegid();
    /* The C library's wrappers would act on the threads whose memory this shares. */
    return syscall(SYS_setresgid, group, group, group) == 0 &&
           syscall(SYS_setresuid, user, user, user) == 0;
}
