"""Runs a twin's prologue for one thread, so that its arithmetic can be tested without a GPU."""
import itertools
import operator
import re


def pick_bytes(a, b, selectors):
    """Each four bits name a byte or, with the highest set, its sign."""
    picked = 0
    for place in range(4):
        selector = selectors >> 4 * place
        byte = (b << 32 | a) >> 8 * (selector & 7) & 255
        picked |= (255 * (byte >> 7) if selector & 8 else byte) << 8 * place
    return picked


ARITHMETIC = {
    "mov": lambda a: a,
    "cvt": lambda a: a,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "min": min,
    "mad": lambda a, b, c: a * b + c,
    "shr": operator.rshift,
    "shl": operator.lshift,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "selp": lambda a, b, chooses_a: a if chooses_a else b,
    "activemask": lambda: 0,
    "prmt": pick_bytes,
}


class Prologue:
    def __init__(self, ptx):
        self.words_size = int(re.search(r"riffle_words\[(\d+)\]", ptx).group(1))
        self.steps, self.labels = [], {}
        for line in re.search(r"\.reg \.pred %riffle_may_nap;.*?\$riffle_mapped:", ptx, re.S).group().splitlines():
            if line.endswith(":"):
                self.labels[line[:-1]] = len(self.steps)
            elif line and not line.startswith((".reg", "bar.", ".pragma", "{", "}")):
                guard, opcode, operands = re.fullmatch(r"(?:@(\S+) )?(\S+) (.*);", line).groups()
                self.steps.append((guard, opcode.split("."), re.sub(r"[][{}]", "", operands).split(", ")))

    def run(self, words, tables, special):
        """Returns the registers, and under "waited" the nanoseconds that passed."""
        registers, clock, place = {"riffle_words": 0, **special}, itertools.count(0, 1000), 0

        def value(operand):
            if operand in registers:
                return registers[operand]
            if operand == "%globaltimer_lo":
                return next(clock)
            return sum(registers[part] if part in registers else int(part, 0) for part in operand.split("+"))

        while place < len(self.steps):
            guard, opcode, (target, *sources) = self.steps[place]
            place += 1
            if (guard and bool(registers[guard.lstrip("!")]) == guard.startswith("!")) or opcode[0] == "st":
                continue
            if opcode[0] == "bra":
                place = self.labels[target]
            elif opcode[0] == "ld":
                memory, address = (
                    (words, value(sources[-1])) if opcode[1] == "param" else (tables, value(sources[-1]) - 4096)
                )
                size = int(opcode[-1][1:]) // 8
                for index, name in enumerate([target, *sources[:-1]]):
                    assert 0 <= address + (index + 1) * size <= len(memory)
                    registers[name] = int.from_bytes(memory[address + index * size:][:size], "little")
            elif opcode[0] == "setp":
                holds = getattr(operator, opcode[1])(value(sources[0]), value(sources[1]))
                registers[target] = ARITHMETIC[opcode[2]](holds, value(sources[2])) if sources[2:] else holds
            else:
                result = ARITHMETIC[opcode[0]](*map(value, sources)) >> (32 if "hi" in opcode else 0)
                registers[target] = result % 2 ** (64 if "wide" in opcode or opcode[1] == "u64" else 32)
        return {**registers, "waited": next(clock)}
