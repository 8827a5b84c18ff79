description: One line about a station.
variables:
  station: {type: string}
  kind: {type: string, enum: [city, electric]}
tasks:
  - {name: best, type: execute_sql, database: rentals, sql_file: queries/busiest_day.sql}
  - name: line
    type: formatter
    template: "**{{ station }}** peaked on {{ best.day[0] }}, with {{ best.rides[0] }} rides."
