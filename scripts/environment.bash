# Sourced by the other scripts: finds the project, and installs conda-forge environments into .deps/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/.deps/env
# shellcheck disable=SC2034  # For the scripts that source this.
bin=$root/build/bin

# install_environment FILE PREFIX: makes PREFIX hold what FILE lists, unless it already does.
install_environment() {
    local file=$1 prefix=$2 tool
    cmp -s "$file" "$prefix/.installed" && return
    for tool in micromamba mamba conda ""; do
        command -v "$tool" >/dev/null && break
    done
    if [[ -z $tool ]]; then
        echo "circledet's dependencies come from conda-forge, which needs micromamba, mamba or conda on PATH." >&2
        echo "To get micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
        exit 1
    fi
    echo "Installing $(basename "$file") into $prefix; this is done once." >&2
    rm -rf "$prefix"
    "$tool" env create --yes --prefix "$prefix" --file "$file" >&2
    cp "$file" "$prefix/.installed"
}

# configure BUILD_DIR [CMAKE_ARGUMENT...]: configures the project with the compiler and libraries in .deps/.
configure() {
    local build=$1
    shift
    "$deps/bin/cmake" -S "$root" -B "$build" -G Ninja --log-level=WARNING -Wno-dev \
        -DCMAKE_PREFIX_PATH="$deps" -DCMAKE_MAKE_PROGRAM="$deps/bin/ninja" -DCMAKE_INSTALL_LIBDIR=lib \
        -DCMAKE_C_COMPILER="$deps/bin/cc" -DCMAKE_CXX_COMPILER="$deps/bin/c++" \
        -DCMAKE_CXX_COMPILER_LAUNCHER="$deps/bin/ccache" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
        -DCIRCLEDET_PYTHON=ON -DPython_EXECUTABLE="$deps/bin/python" -DCIRCLEDET_WERROR=ON "$@" >&2
}

# as_a_user COMMAND...: runs it as on a machine that has neither .deps/ nor build/, and with no network but loopback.
as_a_user() {
    # shellcheck disable=SC2016
    PATH=$users_path unshare --map-root-user --mount --net bash -ec '
        for folder in "$1" "$2"; do mount -t tmpfs hidden "$folder"; done
        ip link set lo up
        exec "${@:3}"' - "$deps" "$root/build" "$@"
}

# new_venv FOLDER PACKAGE...: a Python environment that owes nothing to .deps/. PYTHON may name the interpreter.
new_venv() {
    PATH=$users_path "${PYTHON:-python3}" -m venv --clear "$1"
    PATH=$users_path "$1/bin/pip" install --quiet --no-compile "${@:2}"
}

users_path=$PATH:/usr/sbin
# A compiler takes up to 1.5 GB, so this is one job a core and no more.
# shellcheck disable=SC2034
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
export PATH=$deps/bin:$PATH CCACHE_BASEDIR=$root
