$declarations

$head
{
$locals    /* Fill in what $function needs, and fake here any device that it talks to. */
    $ending
}
