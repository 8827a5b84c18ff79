select day, rides
from rentals
where station = {{ station }} and kind = {{ kind }}
order by rides desc, day
limit 1
