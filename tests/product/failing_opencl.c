/* An OpenCL loader that fails on purpose. Every call that is not defined here goes to the real one.
 *
 * FAIL_CALL   the function that fails, or "results" for a read that succeeds with wrong data
 * FAIL_FROM   the first of its calls that fails, from 1
 * FAIL_TIMES  how many fail
 *
 * It creates the file "injected" when it first fails. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_MEMORY = -4, OUT_OF_RESOURCES = -5, BUILD_FAILED = -11, FAILED_LATE = -14 };

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

static int fails(const char *call) {
    static atomic_long calls;
    if (strcmp(call, getenv("FAIL_CALL")) != 0) return 0;
    long since = ++calls - atol(getenv("FAIL_FROM"));
    if (since < 0 || since >= atol(getenv("FAIL_TIMES"))) return 0;
    fclose(fopen("injected", "w"));
    return 1;
}

void *clCreateBuffer(void *context, unsigned long flags, size_t size, void *host, int *status) {
    if (!fails(__func__)) return REAL(clCreateBuffer)(context, flags, size, host, status);
    *status = OUT_OF_MEMORY;
    return NULL;
}

int clBuildProgram(void *program, unsigned count, void *devices, char *options, void *notify, void *data) {
    return fails(__func__) ? BUILD_FAILED : REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned axes, size_t *offset, size_t *global, size_t *local,
                           unsigned waits, void *wait_list, void *event) {
    if (fails(__func__)) return OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, local, waits, wait_list, event);
}

int clEnqueueWriteBuffer(void *queue, void *buffer, unsigned blocking, size_t offset, size_t size, void *host,
                         unsigned waits, void *wait_list, void *event) {
    if (fails(__func__)) return OUT_OF_MEMORY;
    return REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, size, host, waits, wait_list, event);
}

int clEnqueueReadBuffer(void *queue, void *buffer, unsigned blocking, size_t offset, size_t size, char *host,
                        unsigned waits, void *wait_list, void *event) {
    if (fails(__func__)) return OUT_OF_RESOURCES;
    int spoil = fails("results");
    int status = REAL(clEnqueueReadBuffer)(queue, buffer, blocking || spoil, offset, size, host, waits, wait_list, event);
    if (spoil) host[size / 2] ^= 1;
    return status;
}

int clWaitForEvents(unsigned count, void *events) {
    int status = REAL(clWaitForEvents)(count, events);
    return fails(__func__) ? FAILED_LATE : status;
}
