/* Ordinary arithmetic branches: the checks of a date and of a time of day. */

static int is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

int days_in_month(int year, int month)
{
    if (month < 1 || month > 12)
        return 0;
    if (month == 2)
        return is_leap(year) ? 29 : 28;
    if (month == 4 || month == 6 || month == 9 || month == 11)
        return 30;
    return 31;
}

int is_valid_date(int year, int month, int day)
{
    if (year < 1582 || year > 9999)
        return 0;
    if (year == 1582 && month == 10 && day > 4 && day < 15)
        return 0;
    return day >= 1 && day <= days_in_month(year, month);
}

int seconds_of_day(int hour, int minute, int second)
{
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0)
        return -1;
    if (second == 60 && hour == 23 && minute == 59)
        return 86400;
    if (second > 59)
        return -1;
    return hour * 3600 + minute * 60 + second;
}
