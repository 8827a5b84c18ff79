description: Station report for {{ kind }} bikes
variables:
  kind: {type: string, enum: [city, electric], default: city}
tasks:
  - name: totals
    type: execute_sql
    database: rentals
    sql_query: |
      select station, sum(rides) as rides, sum(repairs) as repairs
      from rentals where kind = {{ kind }}
      group by station order by rides desc
    export: {path: "out/{{ kind }}.csv", format: csv}
  - name: stations
    type: loop_sequential
    values: "{{ totals.station }}"
    concurrency: 3
    tasks:
      - name: detail
        type: workflow
        src: workflows/station.workflow.yml
        variables: {station: "{{ stations.value }}", kind: "{{ kind }}"}
  - name: upkeep
    type: conditional
    conditions:
      - if: "{{ totals.repairs | sum > 7 }}"
        tasks: [{name: note, type: formatter, template: Repairs need attention.}]
    else: [{name: note, type: formatter, template: Repairs are at their usual level.}]
  - name: report
    type: formatter
    template: |
      {% for station in stations %}- {{ station.detail.line }}
      {% endfor %}
      {{ upkeep.note }}
    export: {path: "out/{{ kind }}.md", format: txt}
