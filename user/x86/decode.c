#include "x86/decode.h"

/*
 * What follows each opcode, sixteen to a line:
 *   .  nothing            m  ModRM             M  ModRM, byte       Z  ModRM, 16 or 32 bits
 *   b  byte               w  16 bits           z  16 or 32 bits     v  16, 32 or 64 bits
 *   a  an address         e  three bytes       t  ModRM, and an immediate if it is `test`
 *   p  (a prefix)         x  (not understood)
 */
static const char ONE_BYTE[] = "mmmmbz..mmmmbz.x"
			       "mmmmbz..mmmmbz.."
			       "mmmmbzp.mmmmbzp."
			       "mmmmbzp.mmmmbzp."
			       "................"
			       "................"
			       "..mmppppzZbM...."
			       "bbbbbbbbbbbbbbbb"
			       "MZMMmmmmmmmmmmmm"
			       "..........x....."
			       "aaaa....bz......"
			       "bbbbbbbbvvvvvvvv"
			       "MMw.mmMZe.w..b.."
			       "mmmmbbx.mmmmmmmm"
			       "bbbbbbbbzzxb...."
			       "p.pp..tt......mm";
static const char AFTER_0F[] = "mmmmx.....x.xm.M"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmxxxxmmmmmmmm"
			       "......x.xxxxxxxx"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "MMMMmmm.mmxxmmmm"
			       "zzzzzzzzzzzzzzzz"
			       "mmmmmmmmmmmmmmmm"
			       "...mMmxx...mMmmm"
			       "mmmmmmmmmmMmmmmm"
			       "mmMmMMMm........"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm";

#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8
#define MAX_SIZE 15
#define MAX_CALL_SIZE 7 /* without prefixes */

struct prefixes {
	bool operand_16, short_address;
};

static int64_t read_signed(struct cursor *c, size_t size)
{
	unsigned int unused_bits = 64 - 8 * size;

	return size ? (int64_t)(cursor__uint(c, size) << unused_bits) >> unused_bits : 0;
}

/* In 32-bit code these bytes are older instructions, unless a register operand would follow. */
static bool is_vector_escape(const struct cursor *c, uint8_t byte, uint8_t word)
{
	return (byte == 0xc4 || byte == 0xc5 || byte == 0x62) &&
	       (word == 8 || (cursor__left(c) && c->bytes[c->at] >= 0xc0));
}

static struct prefixes read_opcode(struct cursor *c, uint8_t word, struct x86_insn *insn)
{
	struct prefixes prefixes = { 0 };
	uint8_t byte = cursor__u8(c);

	for (int i = 0; i < MAX_SIZE; i++, byte = cursor__u8(c)) {
		bool is_rex = word == 8 && (byte & 0xf0) == 0x40;

		if (!is_rex && ONE_BYTE[byte] != 'p')
			break;
		insn->rex = is_rex ? byte : 0;
		prefixes.operand_16 |= byte == 0x66;
		prefixes.short_address |= byte == 0x67;
	}
	if (is_vector_escape(c, byte, word)) {
		uint8_t payload = cursor__uint(c, byte == 0xc5 ? 1 : byte == 0xc4 ? 2 : 3);

		insn->map = byte == 0xc5 ? 1 : payload & 7;
		c->overrun |= insn->map == 0;
		byte = cursor__u8(c);
	} else if (byte == 0x0f) {
		insn->map = 1;
		byte = cursor__u8(c);
		if (byte == 0x38 || byte == 0x3a) {
			insn->map = byte == 0x38 ? 2 : 3;
			byte = cursor__u8(c);
		}
	}
	insn->opcode = byte;
	return prefixes;
}

static void read_modrm(struct cursor *c, uint8_t word, struct x86_insn *insn)
{
	uint8_t modrm = cursor__u8(c), mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == X86_SP;

	insn->has_modrm = true;
	insn->in_memory = mode != 3;
	insn->reg = (modrm >> 3 & 7) | (insn->rex & REX_R ? 8 : 0);
	if (has_sib) {
		uint8_t sib = cursor__u8(c);

		base = sib & 7;
		insn->indexed = (sib >> 3 & 7) != X86_SP || (insn->rex & REX_X);
	}
	insn->rm = base | (insn->rex & REX_B ? 8 : 0);
	if (mode == 0 && base == X86_BP) {
		insn->rm = word == 8 && !has_sib ? X86_IP_BASE : X86_NO_BASE;
		mode = 2;
	}
	insn->displacement = read_signed(c, mode == 1 ? 1 : mode == 2 ? 4 : 0);
}

static size_t immediate_size(char form, const struct x86_insn *insn, struct prefixes prefixes,
			     uint8_t word)
{
	size_t usual = prefixes.operand_16 && !(insn->rex & REX_W) ? 2 : 4;

	switch (form) {
	case 'b':
	case 'M':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return insn->rex & REX_W ? 8 : usual;
	case 'a':
		return prefixes.short_address ? word / 2 : word;
	case 't':
		return (insn->reg & 7) > 1 ? 0 : insn->opcode == 0xf6 ? 1 : usual;
	default:
		return 0;
	}
}

static enum x86_flow classify(const struct x86_insn *insn)
{
	static const uint8_t group_ff[8] = {
		[2] = X86_CALL, [3] = X86_STOP, [4] = X86_JUMP_INDIRECT, [5] = X86_STOP
	};

	if (insn->map == 1 && (insn->opcode & 0xf0) == 0x80)
		return X86_BRANCH;
	if (insn->map)
		return insn->map == 1 && insn->opcode == 0x0b ? X86_STOP : X86_NEXT;
	switch (insn->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return X86_BRANCH;
	case 0xe8:
		return X86_CALL;
	case 0xe9:
	case 0xeb:
		return X86_JUMP;
	case 0xc2:
	case 0xc3:
		return X86_RETURN;
	case 0xca ... 0xcc:
	case 0xcf:
	case 0xf4:
		return X86_STOP;
	case 0xff:
		return group_ff[insn->reg & 7];
	default:
		return X86_NEXT;
	}
}

bool x86__decode(struct cursor *c, uint8_t word, struct x86_insn *insn)
{
	size_t start = c->at;

	*insn = (struct x86_insn){ 0 };
	struct prefixes prefixes = read_opcode(c, word, insn);
	char form = insn->map == 3 ? 'M' : 'm';

	if (insn->map < 2)
		form = (insn->map ? AFTER_0F : ONE_BYTE)[insn->opcode];
	if (form == 'x' || form == 'p')
		return false;
	if (strchr("mMZt", form)) {
		if (word == 4 && prefixes.short_address)
			return false;
		read_modrm(c, word, insn);
	}
	insn->immediate = read_signed(c, immediate_size(form, insn, prefixes, word));
	insn->full_width = word == 8 ? insn->rex & REX_W : !prefixes.operand_16;
	insn->flow = classify(insn);
	insn->size = c->at - start;
	return !c->overrun && insn->size <= MAX_SIZE;
}

bool x86__is_padding(const struct x86_insn *insn)
{
	if (insn->map)
		return insn->map == 1 && insn->opcode == 0x1f;
	if (insn->opcode == 0x8d) /* lea 0(%esi), %esi */
		return insn->reg == insn->rm && !insn->indexed && !insn->displacement;
	return (insn->opcode == 0x90 && !(insn->rex & REX_B)) || insn->opcode == 0xcc;
}

bool x86__ends_with_call(const uint8_t *bytes, size_t size, uint8_t word)
{
	struct x86_insn insn;

	for (size_t length = 2; length <= min_u64(size, MAX_CALL_SIZE); length++) {
		struct cursor c = cursor__over(bytes + size - length, length);

		if ((*c.bytes == 0xe8 || *c.bytes == 0xff) && x86__decode(&c, word, &insn) &&
		    insn.flow == X86_CALL && insn.size == length)
			return true;
	}
	return false;
}
