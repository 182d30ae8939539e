# shellcheck shell=bash
# Functions for a filesystem mirror of the provider. Source this file.

# A short source address gets a different host in each CLI.
provider_addresses=(registry.terraform.io/hpc-tf/hpc registry.opentofu.org/hpc-tf/hpc)

# fill_mirror DIRECTORY BINARY VERSION
fill_mirror() {
  local address folder
  for address in "${provider_addresses[@]}"; do
    folder=$1/$address/$3/$(go env GOOS)_$(go env GOARCH)
    rm -rf "$folder"
    mkdir -p "$folder"
    cp "$2" "$folder/terraform-provider-hpc_v$3$(go env GOEXE)"
  done
}

# hcl_string TEXT
hcl_string() {
  printf '"%s"' "$(printf %s "$1" | sed 's/[\\"]/\\&/g')"
}

# mirror_only_config MIRROR prints a configuration under which the CLI downloads nothing.
mirror_only_config() {
  cat <<END
disable_checkpoint = true
provider_installation {
  filesystem_mirror { path = $(hcl_string "$1") }
}
END
}

# private_mirror DIRECTORY BINARY makes a mirror, and DIRECTORY/cli.tfrc to use it.
private_mirror() {
  fill_mirror "$1/mirror" "$2" 0.1.0
  mirror_only_config "$1/mirror" >"$1/cli.tfrc"
}
