# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests
# What the tests of packages share. Each is given the build folder, and works in a new one outside the checkout.
set -euo pipefail
shopt -s extglob
source_dir=$(cd "$(dirname "$0")/../../.." && pwd)
build_dir=$(cd "$1" && pwd)
examples=$source_dir/client/examples
scene=$source_dir/tests/system/project/tumble.yaml
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill || true; wait; rm -rf "$work"' EXIT
trap 'echo "$0:$LINENO: failed: $BASH_COMMAND" >&2' ERR
cd "$work"

# Shows the output only if the command fails.
quietly() {
    "$@" >"$work/log" 2>&1 || { cat "$work/log" && return 1; }
}

# lacks GREP_ARGUMENT...: unlike `! grep`, it ends the test, also for a file that is not there.
lacks() {
    local status=0
    grep "$@" || status=$?
    [ $status = 1 ]
}

# The folder alone, which leaves the manifest of the user's own install as it is.
install_into() { quietly cmake --install "$2/deploy" --prefix "$1"; }

declared() { sed -nE '/^CZ_API [^(]*$/N; s/^CZ_API [^(]*\b(cz_[a-z_0-9]+)\(.*/\1/p' "$@" | sort; }
exported() { nm -D --defined-only "$1" | awk '{print $3}' | sort; }

# by_pkg_config PREFIX MODULE SOURCE PROGRAM
by_pkg_config() {
    local library_dir flags
    library_dir=$(dirname "$(find "$1" -name libcollizone.so)")
    read -ra flags < <(PKG_CONFIG_LIBDIR=$library_dir/pkgconfig pkg-config --cflags --libs "$2")
    cc -Wall -Wextra -Werror "$3" "${flags[@]}" -Wl,-rpath,"$library_dir" -o "$4"
}

# The program is a build of step_scene.c, which must print what this build's does, to the last digit.
steps_the_scene() {
    "$build_dir/examples/example_step_scene" "$scene" >"$work/expected"
    [ "$(wc -l <"$work/expected")" -gt 20 ]
    "$1" "$scene" | diff - "$work/expected"
}

# The two lines that falling_ball.c prints.
drops_the_ball() {
    "$@" | diff - <(printf '%s\n' 'tick 11: hit, 0.005 m deep' 'tick 12: still in, 0.015 m deep')
}

# by_find_package PREFIX
by_find_package() {
    mkdir user
    cat >user/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(collizone 0.1 REQUIRED)
add_executable(step_scene "$examples/step_scene.c")
target_link_libraries(step_scene collizone::collizone collizone::scene)
END
    quietly cmake -S user -B user/build -DCMAKE_PREFIX_PATH="$1"
    grep -q "^collizone_DIR:PATH=$1/" user/build/CMakeCache.txt
    quietly cmake --build user/build
    steps_the_scene user/build/step_scene
}
