/* memfd-exec PROGRAM ARGUMENT...: runs a copy of the program from a memfd called `twin`. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "workload.h"

int main(int argc, char **argv)
{
	CHECK(argc >= 2);
	int program = open(argv[1], O_RDONLY | O_CLOEXEC);
	int copy = memfd_create("twin", MFD_CLOEXEC);

	CHECK(program >= 0 && copy >= 0);
	CHECK(sendfile(copy, program, NULL, 1 << 30) > 0);
	fexecve(copy, argv + 1, environ);
	err(1, "%s", argv[1]);
}
