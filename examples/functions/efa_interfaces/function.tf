output "efa_cards" {
  value = length(provider::hpc::efa_interfaces("p5en.48xlarge")) # 16
}
