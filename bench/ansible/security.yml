- hosts: all
  environment:
    NEEDRESTART_MODE: l
  tasks:
    - ansible.builtin.apt:
        name: "{{ packages.split(',') }}"
        update_cache: true
        install_recommends: false
