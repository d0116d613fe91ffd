// Preloaded into programs of either architecture, this starts arm64's executables through qemu. It
// stands in for binfmt_misc, which needs root and which a container does not have.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EIGHT_UP "../../../../../../../../"
static const char up_to_root[] = EIGHT_UP EIGHT_UP EIGHT_UP EIGHT_UP;

static const char* qemu;
static typeof(execve)* real_execve;
static typeof(execvp)* real_execvp;
static typeof(posix_spawn)* real_posix_spawn;

// The others may run between vfork() and exec(), where the dynamic linker's lock is out of bounds.
__attribute__((constructor)) static void look_up(void) {
  qemu = getenv("TREFOIL_QEMU");
  real_execve = dlsym(RTLD_NEXT, "execve");
  real_execvp = dlsym(RTLD_NEXT, "execvp");
  real_posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
}

static bool is_foreign(const char* path) {
  // qemu looks up an absolute path under a lock, which may stay taken in a forked child.
  char relative[sizeof up_to_root + strlen(path)];
  strcpy(stpcpy(relative, *path == '/' ? up_to_root : ""), path);
  const int file = qemu && access(relative, X_OK) == 0 ? open(relative, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return false;
  Elf64_Ehdr header;
  const bool whole = read(file, &header, sizeof header) == sizeof header;
  close(file);
  return whole && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AARCH64;
}

// The length of qemu's command line, with its null.
static size_t command_length(char* const* arguments) {
  size_t count = 0;
  while (arguments[count]) ++count;
  return count + 4;
}

static char** fill_command(char** command, const char* path, char* const* arguments) {
  const char* start[] = {qemu, "-0", arguments[0], path};
  memcpy(command, start, sizeof start);
  memcpy(command + 4, arguments + 1, (command_length(arguments) - 4) * sizeof *command);
  return command;
}

int execve(const char* path, char* const* arguments, char* const* environment) {
  if (!is_foreign(path)) return real_execve(path, arguments, environment);
  char* command[command_length(arguments)];
  return real_execve(qemu, fill_command(command, path, arguments), environment);
}

int execv(const char* path, char* const* arguments) { return execve(path, arguments, environ); }

int execvp(const char* name, char* const* arguments) {
  return strchr(name, '/') && is_foreign(name) ? execv(name, arguments)
                                               : real_execvp(name, arguments);
}

int posix_spawn(pid_t* process, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* arguments,
                char* const* environment) {
  char* command[command_length(arguments)];
  const bool foreign = is_foreign(path);
  return real_posix_spawn(process, foreign ? qemu : path, actions, attributes,
                          foreign ? fill_command(command, path, arguments) : arguments,
                          environment);
}
