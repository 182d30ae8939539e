#!/usr/bin/env bash
# Copies the provider from bin/ into a local mirror, and says how to use it.
#
#   tools/install.sh VERSION DIRECTORY
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/mirror.sh
source "$root/tools/mirror.sh"

version=${1:?usage: tools/install.sh VERSION DIRECTORY}
mkdir -p "${2:?usage: tools/install.sh VERSION DIRECTORY}"
mirror=$(cd "$2" && pwd)
fill_mirror "$mirror" "$root/bin/terraform-provider-hpc$(go env GOEXE)" "$version"

addresses="[\"${provider_addresses[0]}\", \"${provider_addresses[1]}\"]"
cat >"$mirror/hpc.tfrc" <<END
provider_installation {
  filesystem_mirror {
    path    = $(hcl_string "$mirror")
    include = $addresses
  }
  direct {
    exclude = $addresses
  }
}
END

cat <<END
Installed hpc-tf/hpc $version in $mirror.

To use it from this shell, with Terraform or OpenTofu:

  export TF_CLI_CONFIG_FILE=$(printf %q "$mirror/hpc.tfrc")

To use it always, put this in ~/.terraformrc (Terraform) or ~/.tofurc (OpenTofu):

$(sed 's/^/  /' "$mirror/hpc.tfrc")

Keep the exclude line. The provider is not published at that address, so a download from it would not be this program.

Then require it, and run init:

  terraform {
    required_providers {
      hpc = { source = "hpc-tf/hpc" }
    }
  }

After installing a new build under the same version, delete the provider's entry from .terraform.lock.hcl and run init again.
END
