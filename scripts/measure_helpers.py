#!/usr/bin/env python3
# mypy: disable-error-code="import-not-found,import-untyped"
"""Count the instructions of libgcc's arithmetic helpers in an emulator, for `worst --cost instructions`.

    pip install unicorn    # and Debian's gcc-arm-none-eabi
    scripts/measure_helpers.py > crates/lang-c/src/instructions/helpers.tsv

Each figure is the most that a helper took on 300 sets of operands. No operand is subnormal, infinite or NaN.
"""

import random
import struct
import subprocess
import tempfile
from pathlib import Path

from unicorn import UC_ARCH_ARM, UC_HOOK_CODE, UC_MODE_THUMB, Uc, arm_const

CORES = ["cortex-m0", "cortex-m3"]
SAMPLES = 300
CODE, STACK, RETURN = 0x10000, 0x80000, 0x90000
REGISTERS = [arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R1, arm_const.UC_ARM_REG_R2, arm_const.UC_ARM_REG_R3]

# Each helper's name after `__aeabi_`, its operands as formats of `struct`, and its other names after `__`.
HELPERS = [
    ("dadd", "dd", "adddf3"),
    ("dsub", "dd", "subdf3 aeabi_drsub"),
    ("dmul", "dd", "muldf3"),
    ("ddiv", "dd", "divdf3"),
    ("dcmplt", "dd", "aeabi_dcmple aeabi_dcmpgt aeabi_dcmpge aeabi_dcmpeq ltdf2 ledf2 gtdf2 gedf2 eqdf2 nedf2"),
    ("dcmpun", "dd", "unorddf2"),
    ("i2d", "i", "aeabi_ui2d floatsidf floatunsidf"),
    ("l2d", "q", "aeabi_ul2d floatdidf floatundidf"),
    ("d2iz", "d", "aeabi_d2uiz fixdfsi fixunsdfsi"),
    ("d2lz", "d", "aeabi_d2ulz fixdfdi fixunsdfdi"),
    ("d2f", "d", "truncdfsf2"),
    ("f2d", "f", "extendsfdf2"),
    ("fadd", "ff", "addsf3"),
    ("fsub", "ff", "subsf3 aeabi_frsub"),
    ("fmul", "ff", "mulsf3"),
    ("fdiv", "ff", "divsf3"),
    ("fcmplt", "ff", "aeabi_fcmple aeabi_fcmpgt aeabi_fcmpge aeabi_fcmpeq ltsf2 lesf2 gtsf2 gesf2 eqsf2 nesf2"),
    ("fcmpun", "ff", "unordsf2"),
    ("i2f", "i", "aeabi_ui2f floatsisf floatunsisf"),
    ("l2f", "q", "aeabi_ul2f floatdisf floatundisf"),
    ("f2iz", "f", "aeabi_f2uiz fixsfsi fixunssfsi"),
    ("f2lz", "f", "aeabi_f2ulz fixsfdi fixunssfdi"),
    ("idiv", "ii", "aeabi_idivmod divsi3 modsi3 divmodsi4"),
    ("uidiv", "ii", "aeabi_uidivmod udivsi3 umodsi3 udivmodsi4"),
    ("ldivmod", "qq", "divdi3 moddi3"),
    ("uldivmod", "qq", "udivdi3 umoddi3"),
    ("lmul", "qq", "muldi3"),
    ("llsl", "qi", "aeabi_llsr aeabi_lasr ashldi3 lshrdi3 ashrdi3"),
]


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def link(core: str) -> tuple[bytes, dict[str, int]]:
    """An image that holds every helper, and the address of each symbol."""
    with tempfile.TemporaryDirectory() as folder:
        program, image = f"{folder}/helpers.elf", f"{folder}/helpers.bin"
        wanted = [f"-Wl,-u,__aeabi_{name}" for name, _, _ in HELPERS]
        flags = [f"-mcpu={core}", "-mthumb", "-nostdlib", f"-Wl,-Ttext={CODE:#x},-e,0"]
        output("arm-none-eabi-gcc", *flags, *wanted, "-lgcc", "-o", program)
        output("arm-none-eabi-objcopy", "-O", "binary", program, image)
        symbols = [line.split() for line in output("arm-none-eabi-nm", "--defined-only", program).splitlines()]
        return Path(image).read_bytes(), {name: int(address, 16) for address, _, name in symbols}


def operand(kind: str, rng: random.Random) -> float:
    sign = rng.choice([-1, 1])
    if kind in "fd":
        return sign * rng.uniform(1, 2) * 2.0 ** rng.randint(-10, 20)
    return sign * (rng.getrandbits(rng.randint(1, 8 * struct.calcsize(kind) - 2)) + 1)


def most_instructions(image: bytes, address: int, kinds: str) -> int:
    machine = Uc(UC_ARCH_ARM, UC_MODE_THUMB)
    machine.mem_map(0, 1 << 20)
    machine.mem_write(CODE, image)
    executed: list[int] = []
    machine.hook_add(UC_HOOK_CODE, lambda _machine, at, _size, _data: executed.append(at))
    rng = random.Random(1)
    most = 0
    for _ in range(SAMPLES):
        operands = struct.pack(f"<{kinds}", *(operand(kind, rng) for kind in kinds))
        for register, (word,) in zip(REGISTERS, struct.iter_unpack("<I", operands)):
            machine.reg_write(register, word)
        machine.reg_write(arm_const.UC_ARM_REG_SP, STACK)
        machine.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
        executed.clear()
        machine.emu_start(address | 1, RETURN)
        most = max(most, len(executed))
    return most


def main() -> None:
    images = [link(core) for core in CORES]
    version = output("arm-none-eabi-gcc", "-dumpversion").strip()
    print(f"# Instructions on {' and '.join(CORES)} with libgcc {version}, from scripts/measure_helpers.py.")
    for name, kinds, others in HELPERS:
        counts = [most_instructions(image, symbols[f"__aeabi_{name}"], kinds) for image, symbols in images]
        print(*counts, f"aeabi_{name} {others}", sep="\t")


if __name__ == "__main__":
    main()
