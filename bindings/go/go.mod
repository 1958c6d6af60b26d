module sbpq

go 1.24
