- set_fact: { seen: "{{ seen + [label | upper] }}" }
- assert: { that: "seen[-1] == 'STEP-' ~ item", quiet: true }
- debug: { msg: never shown }
  when: item < 0
