/* A compiler of one instruction. It moves its code, and puts other code where that was. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../../harness/work-clock.h"

enum { LOAD, MOVE, LINES, PAGE = 4096 };

/* again: dec %rdi; jnz again; ret */
static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

static FILE *dump;

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put(uint64_t type, const uint64_t *words, size_t count, const char *text)
{
	size_t len = strlen(text) + 1;
	const uint64_t header[] = { type | (16 + 8 * count + len) << 32, now() };

	fwrite(header, sizeof(header), 1, dump);
	fwrite(words, sizeof(*words), count, dump);
	fwrite(text, len, 1, dump);
}

static void load(const char *code, const char *name, uint64_t line)
{
	uint64_t at = (uintptr_t)code;

	put(LINES, (uint64_t[]){ at, 1, at, line }, 4, "toy.src");
	put(LOAD, (uint64_t[]){ 0, at, at, sizeof(loop), line }, 5, name);
}

static void run(char *code)
{
	long long end = worked_us() + 40000;

	memcpy(code, loop, sizeof(loop));
	while (worked_us() < end)
		((void (*)(long))code)(1000000);
}

/* With the argument "buffered" it writes nothing until it ends. */
int main(int argc, char **argv)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	char *old = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *new = old + PAGE / 2, name[32];

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	dump = fopen(name, "w+");
	if (!dump || mmap(NULL, PAGE, PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	if (argc < 2 || strcmp(argv[1], "buffered") != 0)
		setbuf(dump, NULL);
	fwrite(header, sizeof(header), 1, dump);
	load(old, "first", 11);
	run(old);
	put(MOVE, (uint64_t[]){ 0, 0, (uintptr_t)old, (uintptr_t) new, sizeof(loop), 11 }, 6, "");
	run(new);
	load(old, "second", 22);
	run(old);
	return fclose(dump);
}
