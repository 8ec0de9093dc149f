# Stand-ins for the base images, so that .ci/images pulls none. It gathers the files that are copied here.
# Each starts from scratch, since the vfs driver would copy a shared stage several times.

# For almalinux:9.
FROM scratch AS linux
ADD debian.tar /

# For node:22-bookworm-slim. npm takes its packages from the machine's cache.
FROM scratch AS node
ADD debian.tar /
COPY node/ /usr/local/
ENV npm_config_offline=true npm_config_cache=/npm-cache

# For ansible-operator: its paths, user and entry point, around a real Ansible.
FROM scratch AS ansible-operator
ADD debian.tar /
COPY python/ /usr/local/
COPY tini /tini
ENV HOME=/opt/ansible USER_NAME=ansible USER_UID=1001
RUN mkdir -p /etc/ansible $HOME/.ansible/tmp \
 && printf '[defaults]\nroles_path = /opt/ansible/roles\n' >/etc/ansible/ansible.cfg \
 && echo 'localhost ansible_connection=local' >/etc/ansible/hosts \
 && echo "ansible:x:1001:0::$HOME:/sbin/nologin" >>/etc/passwd \
 && chown -R 1001:0 $HOME && chmod -R ug+rwx $HOME \
 && cp /bin/false /usr/local/bin/ansible-operator
# ansible-galaxy finds the example's collections installed, and downloads nothing. They are empty, so only runbook can run their tasks.
RUN for name in kubernetes/core operator_sdk/util; do \
      folder=/usr/share/ansible/collections/ansible_collections/$name && mkdir -p $folder \
      && printf '{namespace: %s, name: %s, version: 0.0.1, readme: none, authors: []}' ${name%/*} ${name#*/} >$folder/galaxy.yml; \
    done
WORKDIR $HOME
USER 1001
ENTRYPOINT ["/tini", "--", "/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml"]
