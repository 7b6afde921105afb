# What the checks share: Debian's packages, unpacked into a cache of their own and not installed.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/lazuli

# unpack FOLDER PACKAGE...
unpack() {
  local root=$1 scratch
  shift
  scratch=$(mktemp -d)
  mkdir -p "$scratch/lists/partial" "$scratch/archives/partial" "$(dirname "$root")"
  # With an empty list of installed packages, apt fetches everything that they depend on.
  local apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o Dir::State::status=/dev/null
    -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends "$@"
  # The C library has to match the system's loader.
  rm "$scratch"/archives/libc6_*.deb
  for package in "$scratch"/archives/*.deb; do
    dpkg --extract "$package" "$scratch/root"
  done
  mv "$scratch/root" "$root"
  rm -r "$scratch"
}

joined() {
  local IFS=:
  echo "$*"
}
