# Named machines. Each runs the file of its name in the folder `scripts`, which a test can change without a plan's notice.

variable "names" { default = ["a", "b"] }
variable "timeout" { default = "2m" }
variable "images" { default = {} }

module "handle" {
  source      = "../../../integrations/terraform/handle"
  name_prefix = "fleet"
  timeout     = var.timeout
  labels      = { note = "it's \"quoted\" $HOME `id`" }
  machines = {
    for name in var.names : name => {
      script   = "sh '${abspath(path.root)}/scripts/${name}'"
      triggers = { image = lookup(var.images, name, "first") }
    }
  }
}

module "machine" {
  source    = "../../../integrations/terraform/example/machine"
  for_each  = toset(var.names)
  user_data = module.handle.machines[each.key].userdata
}

module "ready" {
  source   = "../../../integrations/terraform/wait"
  handle   = module.handle.handle
  machines = { for name, machine in module.machine : name => machine.id }
}

# Made from one machine's data. Its create_before_destroy spreads to the machines and to most of both modules.
resource "terraform_data" "consumer" {
  triggers_replace = lookup(module.ready.data, "a", null)
  depends_on       = [module.ready.data]

  lifecycle {
    create_before_destroy = true
  }
}

output "handle" { value = module.handle.name }
output "ids" { value = merge({ for name, machine in module.machine : name => machine.id }, { consumer = terraform_data.consumer.id }) }

output "machines" {
  value     = module.handle.machines
  sensitive = true
}

output "data" {
  value     = module.ready.data
  sensitive = true
}
