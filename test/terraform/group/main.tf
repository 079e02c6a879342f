# A group whose members all run the same userdata, which signals with curl_cli.

variable "size" { default = 2 }

module "handle" {
  source      = "../../../integrations/terraform/handle"
  name_prefix = "group"
  timeout     = "2m"
  format      = "cloud-config"
  group       = { count = var.size, script = sensitive("true") }
}

resource "terraform_data" "group" {}

module "member" {
  source    = "../../../integrations/terraform/example/machine"
  count     = var.size
  user_data = "${module.handle.group.curl_cli} -d '{\"id\":\"m${count.index}\",\"data\":\"${terraform_data.group.id}\"}'"
}

module "ready" {
  source     = "../../../integrations/terraform/wait"
  handle     = module.handle.handle
  group      = terraform_data.group.id
  depends_on = [module.member]
}

output "handle" { value = module.handle.name }
output "id" { value = terraform_data.group.id }

output "group" {
  value     = module.handle.group
  sensitive = true
}

output "data" {
  value     = module.ready.data
  sensitive = true
}
