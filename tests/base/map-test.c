#include "base/map.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "harness/unit.h"

static char contents[64 * KIB];

static struct str make_file(const char *path)
{
	memset(contents, 'x', sizeof(contents));
	CHECK_OK(file_replace(path, (struct str){ contents, sizeof(contents) }, 0600));
	return (struct str){ contents, sizeof(contents) };
}

TEST(an_overwritten_file_stays_as_it_was)
{
	struct str old = make_file("input"), map = { 0 };
	int fd = open("input", O_RDONLY);

	if (fcntl(fd, F_SETLEASE, F_RDLCK))
		unit_skip("this file system has no leases");
	close(fd);
	CHECK_OK(file_map("input", &map));
	fd = open("input", O_WRONLY | O_TRUNC);
	CHECK(write(fd, "new", 3) == 3);
	close(fd);
	CHECK(str_eq(map, old));
	file_unmap(&map);
	CHECK_OK(map_check());
}

/* A file that is open for writing gets no lease. */
TEST(a_change_without_a_lease_is_survived_and_reported)
{
	struct str map = { 0 };
	int fd;

	make_file("busy");
	fd = open("busy", O_WRONLY);
	CHECK_OK(file_map("busy", &map));
	CHECK_OK(map_check());
	CHECK(!ftruncate(fd, 0));
	close(fd);
	CHECK(map.ptr[map.len - 1] == '\0');
	file_unmap(&map);
	CHECK_ERROR(map_check(), "busy: changed while it was being read");
}
