// Cross-building for ARM64 Linux, and running the result under qemu.

import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installOnce } from "./cache.mjs";
import { attempt, run, ScriptError, which } from "./programs.mjs";
import { addTarget, prepareRust } from "./rust-tools.mjs";
import { installSystemPackages } from "./system-packages.mjs";

export const ARM64_TARGET = "aarch64-unknown-linux-gnu";
export const ARM64_PEER = `target/${ARM64_TARGET}/release/skybridge-peer`;

const TRIPLET = "aarch64-linux-gnu";
const COMPILER = `${TRIPLET}-gcc`;
const C_LIBRARY = `/usr/${TRIPLET}`;

/** A plain ARMv8.0, so that code which takes a later extension for granted fails. */
export const EMULATOR = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", C_LIBRARY];

/**
 * apt is given lists of its own, so that the system need not take on a second architecture.
 * @param {string} prefix
 */
async function unpackLibvpx(prefix) {
  if (!which("apt-get")) {
    throw new ScriptError("Name a folder with libvpx for ARM64 in SKYBRIDGE_LIBVPX.");
  }
  const work = join(prefix, "work");
  mkdirSync(join(work, "lists/partial"), { recursive: true });
  writeFileSync(join(work, "status"), "");
  const apt = [
    "APT::Architecture=arm64",
    "APT::Architectures=arm64",
    `Dir::State::Lists=${join(work, "lists")}`,
    `Dir::State::Status=${join(work, "status")}`,
    `Dir::Cache=${work}`,
  ].flatMap((setting) => ["--option", setting]);
  // A source with nothing for ARM64 fails the update, though another may have the package.
  await attempt(() => run("apt-get", [...apt, "--quiet", "update"]));
  await run("apt-get", [...apt, "--quiet", "download", "libvpx-dev"], { cwd: work });
  const archives = readdirSync(work).filter((name) => name.endsWith(".deb"));
  await run("dpkg-deb", ["--extract", ...archives, "files"], { cwd: work });
  renameSync(join(work, "files/usr/include"), join(prefix, "include"));
  renameSync(join(work, "files/usr/lib", TRIPLET), join(prefix, "lib"));
  rmSync(work, { recursive: true });
}

/**
 * Runs a Cargo command for ARM64. Tests run under the emulator.
 * @param {string} command
 * @param {string[]} args
 */
export async function cargoForArm64(command, ...args) {
  await installSystemPackages("compilers", "native", "arm64");
  if (!which(COMPILER)) throw new ScriptError(`Building for ARM64 needs ${COMPILER}.`);
  await prepareRust();
  await addTarget(ARM64_TARGET);
  const libvpx = process.env.SKYBRIDGE_LIBVPX ?? (await installOnce("libvpx-arm64", unpackLibvpx));
  const target = ARM64_TARGET.replaceAll("-", "_");
  const env = {
    ...process.env,
    [`CARGO_TARGET_${target.toUpperCase()}_LINKER`]: COMPILER,
    [`CARGO_TARGET_${target.toUpperCase()}_RUNNER`]: EMULATOR.join(" "),
    // The crates that run CMake, for liboqs and Opus, pass these on.
    [`CC_${target}`]: COMPILER,
    [`AR_${target}`]: `${TRIPLET}-ar`,
    // bindgen reads liboqs's headers, which include the C library's.
    [`BINDGEN_EXTRA_CLANG_ARGS_${target}`]: `-isystem ${C_LIBRARY}/include`,
    SKYBRIDGE_LIBVPX: libvpx,
  };
  await run("cargo", [command, "--locked", "--target", ARM64_TARGET, ...args], { env });
}

export function buildArm64Peer() {
  return cargoForArm64("build", "--release", "--package", "skybridge-peer");
}
