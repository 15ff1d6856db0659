/*
 * Debian builds Capstone for many machines. Defining the entry points of those other than x86
 * keeps their tables out of the static binary: 7 MB, and 80,000 relocations at every start.
 */
#include <capstone/capstone.h>

#define REFUSE(function)            \
	cs_err function(void);      \
	cs_err function(void)       \
	{                           \
		return CS_ERR_ARCH; \
	}
#define LEAVE_OUT(machine) REFUSE(machine##_global_init) REFUSE(machine##_option)

LEAVE_OUT(AArch64)
LEAVE_OUT(ARM)
LEAVE_OUT(BPF)
LEAVE_OUT(EVM)
LEAVE_OUT(M680X)
LEAVE_OUT(M68K)
LEAVE_OUT(MOS65XX)
LEAVE_OUT(Mips)
LEAVE_OUT(PPC)
LEAVE_OUT(RISCV)
LEAVE_OUT(SH)
LEAVE_OUT(Sparc)
LEAVE_OUT(SystemZ)
LEAVE_OUT(TMS320C64x)
LEAVE_OUT(TRICORE)
LEAVE_OUT(WASM)
LEAVE_OUT(XCore)
