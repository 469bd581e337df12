/* The simulator is a child process, started by the first call. One call at a time goes to it through a pipe.
   It answers with orders to read, write, allocate or free this program's memory, and last with the call's result. */
#if !defined(_WIN32) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hi_nnie.h"
#include "ruyi_link.h"
#include "ruyi_python.h"

#define PROTOCOL 1
#define SERVER "ruyi.engine.simulator.sdk"
#define LOST_STATUS 70

enum { RETURN_VALUE, READ_MEMORY, WRITE_MEMORY, ALLOCATE_MEMORY, FREE_MEMORY };

#ifdef _WIN32
#include <windows.h>

static SRWLOCK turn = SRWLOCK_INIT;
static HANDLE to_child, from_child, child;

static void lock(void) { AcquireSRWLockExclusive(&turn); }
static void unlock(void) { ReleaseSRWLockExclusive(&turn); }

static long put(const char *data, size_t size) {
    DWORD done;
    return WriteFile(to_child, data, (DWORD)size, &done, NULL) ? (long)done : -1;
}

static long get(char *data, size_t size) {
    DWORD done;
    return ReadFile(from_child, data, (DWORD)size, &done, NULL) ? (long)done : -1;
}

static int spawn(void) {
    static wchar_t command[4200] = L"\"";
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    STARTUPINFOW setup;
    PROCESS_INFORMATION started;
    memset(&setup, 0, sizeof setup);
    if (!GetEnvironmentVariableW(L"RUYI_PYTHON", command + 1, 4096))
        MultiByteToWideChar(CP_UTF8, 0, RUYI_PYTHON, -1, command + 1, 4096);
    lstrcatW(command, L"\" -P -m " SERVER);
    if (!CreatePipe(&setup.hStdInput, &to_child, &inherited, 0)) return 0;
    if (!CreatePipe(&from_child, &setup.hStdOutput, &inherited, 0)) return 0;
    SetHandleInformation(to_child, HANDLE_FLAG_INHERIT, 0);
    SetHandleInformation(from_child, HANDLE_FLAG_INHERIT, 0);
    setup.cb = sizeof setup;
    setup.dwFlags = STARTF_USESTDHANDLES;
    setup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
    if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &setup, &started)) return 0;
    CloseHandle(setup.hStdInput);
    CloseHandle(setup.hStdOutput);
    CloseHandle(started.hThread);
    child = started.hProcess;
    return 1;
}
#else
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <unistd.h>

extern char **environ;

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static int to_child, from_child;
static pid_t child;

static void lock(void) { pthread_mutex_lock(&turn); }
static void unlock(void) { pthread_mutex_unlock(&turn); }

static long put(const char *data, size_t size) {
    ssize_t done;
    do done = write(to_child, data, size);
    while (done < 0 && errno == EINTR);
    return (long)done;
}

static long get(char *data, size_t size) {
    ssize_t done;
    do done = read(from_child, data, size);
    while (done < 0 && errno == EINTR);
    return (long)done;
}

static int spawn(void) {
    const char *chosen = getenv("RUYI_PYTHON");
    const char *command[] = {chosen && *chosen ? chosen : RUYI_PYTHON, "-P", "-m", SERVER, NULL};
    posix_spawn_file_actions_t files;
    int down[2], up[2], end, failure;
    if (pipe(down) || pipe(up)) return 0;
    for (end = 0; end < 2; ++end) {
        fcntl(down[end], F_SETFD, FD_CLOEXEC);
        fcntl(up[end], F_SETFD, FD_CLOEXEC);
    }
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, down[0], 0);
    posix_spawn_file_actions_adddup2(&files, up[1], 1);
    failure = posix_spawnp(&child, command[0], &files, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&files);
    close(down[0]);
    close(up[1]);
    to_child = down[1];
    from_child = up[0];
    return !failure;
}
#endif

#ifdef _MSC_VER
#define PER_THREAD __declspec(thread)
#else
#define PER_THREAD __thread
#endif

static PER_THREAD const char *site_file = "";
static PER_THREAD int site_line;

/* The program's memory is copied through this, so that a debugger or a sanitizer stops at a bad address. */
static char chunk[1 << 16];

static void give_up(void) {
    fputs("error: Ruyi's simulator did not start, or has ended. "
          "Set RUYI_PYTHON to a Python that has Ruyi, or run `ruyi export sdk` again.\n", stderr);
    fflush(NULL);
    _Exit(LOST_STATUS);
}

static void send_bytes(const void *data, size_t size) {
    while (size) {
        size_t part = size < sizeof chunk ? size : sizeof chunk;
        long done = put((const char *)memcpy(chunk, data, part), part);
        if (done <= 0) give_up();
        data = (const char *)data + done;
        size -= (size_t)done;
    }
}

static void receive_bytes(void *data, size_t size) {
    while (size) {
        long done = get(chunk, size < sizeof chunk ? size : sizeof chunk);
        if (done <= 0) give_up();
        data = (char *)memcpy(data, chunk, (size_t)done) + done;
        size -= (size_t)done;
    }
}

static HI_U64 obey(void) {
    for (;;) {
        HI_U64 order[3]; /* what to do, an address or a value, and a size */
        void *address;
        receive_bytes(order, sizeof order);
        address = (void *)(uintptr_t)order[1];
        if (order[0] == RETURN_VALUE) return order[1];
        if (order[0] == READ_MEMORY) send_bytes(address, (size_t)order[2]);
        else if (order[0] == WRITE_MEMORY) receive_bytes(address, (size_t)order[2]);
        else if (order[0] == FREE_MEMORY) free(address);
        else if (order[0] == ALLOCATE_MEMORY) {
            HI_U64 made = (uintptr_t)calloc((size_t)order[2], 1);
            send_bytes(&made, sizeof made);
        } else give_up();
    }
}

static HI_U64 ask(const char *name, const HI_U64 *arguments, size_t count) {
    const HI_U64 head[] = {strlen(name), strlen(site_file), (HI_U64)site_line, count};
    send_bytes(head, sizeof head);
    send_bytes(name, strlen(name));
    send_bytes(site_file, strlen(site_file));
    send_bytes(arguments, count * sizeof *arguments);
    return obey();
}

void ruyi_call_site(const char *file, int line) {
    site_file = file;
    site_line = line;
}

HI_U64 ruyi_call(const char *name, const HI_U64 *arguments, size_t count) {
    HI_U64 result;
    fflush(stdout); /* so that a report follows what the program has printed */
    lock();
    if (!child) {
        const HI_U64 facts[] = {PROTOCOL, sizeof(void *), sizeof(SVP_BLOB_S), sizeof(SVP_NNIE_MODEL_S)};
        if (!spawn() || obey() || ask("Hello", facts, sizeof facts / sizeof *facts)) give_up();
    }
    result = ask(name, arguments, count);
    unlock();
    return result;
}
