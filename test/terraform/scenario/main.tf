# A deployment from the table of scenarios. Each machine only writes what it was given to a file of its name.

variable "deployment" {}

locals {
  members = var.deployment.members
  group   = var.deployment.group
}

module "handle" {
  source      = "../../../integrations/terraform/handle"
  name_prefix = "scenario"
  timeout     = var.deployment.timeout
  machines    = local.group ? null : { for name, revision in local.members : name => { triggers = { revision = revision } } }
  group       = local.group ? { count = var.deployment.count, max_failures = var.deployment.max_failures } : null
}

resource "terraform_data" "machine" {
  for_each = local.members
  triggers_replace = {
    revision = each.value
    handle   = module.handle.name
    given    = jsonencode(local.group ? module.handle.group : module.handle.machines[each.key])
  }

  provisioner "local-exec" {
    command     = "printf %s \"$GIVEN\" >${each.key}.json && printf %s ${self.triggers_replace.handle} >handle"
    environment = { GIVEN = self.triggers_replace.given }
  }
}

module "ready" {
  source     = "../../../integrations/terraform/wait"
  handle     = module.handle.handle
  machines   = local.group ? {} : { for name, machine in terraform_data.machine : name => machine.id }
  group      = local.group ? "the group" : null
  depends_on = [terraform_data.machine]
}

output "data" {
  value     = module.ready.data
  sensitive = true
}
