# shellcheck shell=bash
# The engines that integrations/terraform and integrations/ansible are tested with. The modules need no provider.
from_debian ansible-core
from_conda_forge opentofu opentofu
