# shellcheck shell=bash
# What scripts/run, scripts/test and .ci/run share: installing packages and building. All output goes to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs those of the given Debian packages that are missing. Other systems are left to CMake's own messages.
install_packages() {
  command -v dpkg-query >/dev/null || return 0
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # One broken third-party source fails the update, yet need not stop the install.
  "${as_root[@]}" apt-get -qq update >&2 </dev/null || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -y -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# One job for each core, but no more than one for each 1.5 GB of free memory, which a file that includes LLVM can need.
job_count() {
  local jobs kilobytes limit
  jobs=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
  kilobytes=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo 2>/dev/null || true)
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < ${kilobytes:-0})); then kilobytes=$((limit / 1024)); fi
  if [[ -n $kilobytes ]] && ((kilobytes / 1500000 < jobs)); then jobs=$((kilobytes / 1500000)); fi
  echo $((jobs > 0 ? jobs : 1))
}

# Brings one CMake target up to date in build/, and says nothing if it already is.
build() {
  install_packages g++ cmake ninja-build lld python3 llvm-19-dev zlib1g-dev libzstd-dev libsundials-dev libeigen3-dev \
    libsuitesparse-dev libfmt-dev libcli11-dev nlohmann-json3-dev robin-map-dev libcsv-dev libmatio-dev catch2 \
    libjs-dygraphs libjs-three libxbyak-dev libpugixml-dev libminizip-dev
  mkdir -p "$root/build"
  (
    # Several runs may start at once, and two builds in one folder would corrupt it.
    if command -v flock >/dev/null; then flock 9; fi
    if [[ ! -f $root/build/CMakeCache.txt ]]; then
      cmake -S "$root" -B "$root/build" -G Ninja
    elif [[ ! -f $root/build/build.ninja && ! -f $root/build/Makefile ]]; then
      cmake -S "$root" -B "$root/build"
    fi
    cmake --build "$root/build" --target "$1" --parallel "$(job_count)" |
      { grep --line-buffered -v -e '^ninja: no work to do' -e 'Re-checking globbed directories' || true; }
  ) 9>"$root/build/.lock" >&2 </dev/null
}
