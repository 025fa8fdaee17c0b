select cast({{ after_opening('day', 'days.n - 1') }} as date) as date_day
from {{ numbers(730) }} as days
