# shellcheck shell=bash
# What the scripts in this folder share. Everything here prints to stderr.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")

say() { echo "$*" >&2; }

die() {
    say "error: $*"
    exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    say "$output"
    die "this failed: $*"
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "There is no apt here, so install what Debian calls: $*"
        return
    fi
    local package missing=() sudo=()
    local installed
    installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null) || true
    for package; do
        grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        sudo=(sudo)
    fi
    say "Installing ${missing[*]}"
    # One unreachable source need not stop the installation.
    "${sudo[@]}" apt-get -qq update >&2 || true
    quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# Configures a preset. Further arguments go to CMake.
configure() (
    cd "$root" || exit
    local options=(${PIC_WERROR:+"-DPIC_WERROR=$PIC_WERROR"})
    if [[ ! -v CMAKE_C_COMPILER_LAUNCHER ]] && command -v ccache >/dev/null; then
        options+=(-DCMAKE_C_COMPILER_LAUNCHER=ccache)
    fi
    quietly cmake --preset "$@" "${options[@]}"
)

# Builds a preset: all of it, or the targets named after it.
build() (
    local preset=$1
    cd "$root" || exit
    if [[ ! -e build/$preset/build.ninja ]]; then
        say "Building the $preset preset"
    fi
    configure "$preset" || exit
    shift
    # Clones then share ccache's results, and a miss does not run the preprocessor twice.
    export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root} CCACHE_DEPEND=1
    quietly cmake --build --preset "$preset" --target "${@:-all}"
)
