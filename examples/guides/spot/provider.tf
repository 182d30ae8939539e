provider "hpc" {
  cyclecloud = {
    url            = "https://cyclecloud.example.com:8443"
    username       = "terraform" # with CYCLECLOUD_PASSWORD; leave both out to sign in through Entra
    ca_certificate = file("cyclecloud.pem")
  }
  azure = { subscription_id = "00000000-0000-0000-0000-000000000000" } # optional
}
