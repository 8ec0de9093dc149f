all:
  vars:
    ansible_host: 127.0.0.1
    ansible_ssh_private_key_file: "{{ lookup('env', 'SSHD_KEY') }}"
    ansible_ssh_common_args: "-o UserKnownHostsFile={{ lookup('env', 'SSHD_KNOWN_HOSTS') }}"
    ansible_python_interpreter: /usr/bin/python3
  hosts:
    bastion: {ansible_port: "{{ lookup('env', 'SSHD_PORT') }}"}
