# Build the base first, from the root of the repository: docker build -f image/ansible.Dockerfile -t runbook-operator .
FROM runbook-operator

COPY requirements.yml ${HOME}/requirements.yml
RUN ansible-galaxy collection install -r ${HOME}/requirements.yml \
 && chmod -R ug+rwx ${HOME}/.ansible

COPY ansible.cfg watches.yaml ${HOME}/
COPY roles/ ${HOME}/roles/
